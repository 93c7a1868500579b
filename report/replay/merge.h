/* The samples of all captures in time order. Only the chunks that overlap the current time are in memory. */
#pragma once

#include "core.h"

struct lp_input_chunk {
	const struct lp_input *input;
	const struct lp_chunk *chunk;
};

struct lp_input_chunks {
	LP_ITEMS(struct lp_input_chunk);
};

/* Those that have samples, by their oldest. */
void lp_input_chunks_list(const struct lp_analysis *analysis, struct lp_input_chunks *chunks);

/* Takes the next sample from a cursor that started with the chunk's records. It does not set the moment. */
static inline bool lp_chunk_next_sample(const struct lp_chunk *chunk, struct lp_cursor *records,
					struct lp_timed_record *sample)
{
	while (lp_record_next(records, &sample->record)) {
		sample->position = chunk->position + (sample->record.bytes.data - chunk->records.data);
		if (sample->record.type == PERF_RECORD_SAMPLE)
			return true;
	}
	return false;
}

struct lp_merge;

struct lp_merge *lp_merge_new(const struct lp_analysis *analysis, const struct lp_input_chunks *chunks,
			      const struct lp_visitor *visitor);
void lp_merge_free(struct lp_merge *merge);

/* Replaces the deliveries by the next batch, which is empty at the end. Returns the bytes of records that it took. */
uint64_t lp_merge_next(struct lp_merge *merge, struct lp_deliveries *deliveries);
