/* A merge by time over a heap of sorted runs. It trusts no end-of-round record, so any capture comes out in order. */
#include "merge.h"

#include "history.h"

enum { BATCH_HITS = 1024, BATCH_BYTES = 1 << 20 };

struct run {
	const struct lp_input *input;
	const struct lp_timed_record *next, *end;
	struct lp_timed_record *owned; /* NULL for a capture's side-band records */
};

struct lp_merge {
	const struct lp_input_chunks *chunks;
	size_t loaded;
	LP_VECTOR(struct run) heap;
	LP_VECTOR(struct lp_history *) histories; /* for each input */
};

void lp_input_chunks_list(const struct lp_analysis *analysis, struct lp_input_chunks *chunks)
{
	LP_EACH(input, &analysis->inputs)
		LP_EACH(chunk, &(*input)->capture->chunks)
			if (chunk->sample_count)
				LP_PUSH(chunks, { *input, chunk });
	LP_SORT_BY(it, chunks, it->chunk->oldest, it->input->index, it->chunk->position);
}

static bool comes_before(const struct run *a, const struct run *b)
{
	if (a->next->moment != b->next->moment)
		return a->next->moment < b->next->moment;
	return a->input != b->input ? a->input->index < b->input->index : a->next->position < b->next->position;
}

static void add_run(struct lp_merge *merge, struct run run)
{
	size_t at = merge->heap.count;

	LP_PUSH(&merge->heap, run);
	for (; at && comes_before(&run, &merge->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
		merge->heap.items[at] = merge->heap.items[(at - 1) / 2];
	merge->heap.items[at] = run;
}

static void advance_first_run(struct lp_merge *merge)
{
	struct run *heap = merge->heap.items, run = heap[0];
	size_t at = 0;

	if (++run.next == run.end) {
		free(run.owned);
		run = heap[--merge->heap.count];
	}
	for (size_t child; (child = 2 * at + 1) < merge->heap.count; at = child) {
		child += child + 1 < merge->heap.count && comes_before(&heap[child + 1], &heap[child]);
		if (!comes_before(&heap[child], &run))
			break;
		heap[at] = heap[child];
	}
	heap[at] = run;
}

static void load_chunk(struct lp_merge *merge, const struct lp_input *input, const struct lp_chunk *chunk)
{
	struct lp_timed_record *samples = lp_resize(NULL, chunk->sample_count, sizeof(*samples));
	struct lp_cursor records = { .rest = chunk->records, .swap = input->header->swap };
	struct lp_origin origin;
	bool is_sorted = true;
	size_t count = 0;

	for (; count < chunk->sample_count && lp_chunk_next_sample(chunk, &records, &samples[count]); count++) {
		struct lp_timed_record *sample = &samples[count];

		sample->moment = input->has_times && lp_parse_origin(input->payloads.parser, &sample->record, &origin)
					 ? origin.time
					 : sample->position;
		is_sorted &= !count || sample[-1].moment <= sample->moment;
	}
	if (!is_sorted)
		lp_sort(samples, count, sizeof(*samples), lp_timed_record_compare);
	if (count)
		add_run(merge, (struct run){ input, samples, samples + count, samples });
	else
		free(samples);
}

/* Loads every chunk that may have a sample before the heap's first. False at the end. */
static bool has_next(struct lp_merge *merge)
{
	for (; merge->loaded < merge->chunks->count; merge->loaded++) {
		const struct lp_input_chunk *next = &merge->chunks->items[merge->loaded];

		if (merge->heap.count && merge->heap.items[0].next->moment < next->chunk->oldest)
			break;
		load_chunk(merge, next->input, next->chunk);
	}
	return merge->heap.count;
}

struct lp_merge *lp_merge_new(const struct lp_analysis *analysis, const struct lp_input_chunks *chunks,
			      const struct lp_visitor *visitor)
{
	struct lp_merge *merge = LP_NEW(struct lp_merge);

	merge->chunks = chunks;
	LP_EACH(input, &analysis->inputs) {
		const struct lp_capture *capture = (*input)->capture;

		LP_PUSH(&merge->histories, lp_history_new(*input, visitor));
		if (capture->side_band.count)
			add_run(merge, (struct run){ *input, capture->side_band.items,
						     capture->side_band.items + capture->side_band.count, NULL });
	}
	return merge;
}

void lp_merge_free(struct lp_merge *merge)
{
	if (!merge)
		return;
	LP_EACH(run, &merge->heap)
		free(run->owned);
	LP_EACH(history, &merge->histories)
		lp_history_free(*history);
	LP_RELEASE(&merge->heap);
	LP_RELEASE(&merge->histories);
	free(merge);
}

uint64_t lp_merge_next(struct lp_merge *merge, struct lp_deliveries *deliveries)
{
	uint64_t bytes = 0;

	deliveries->count = 0;
	lp_arena_reset(&deliveries->arena);
	while (deliveries->count < BATCH_HITS && (bytes < BATCH_BYTES || !deliveries->count) && has_next(merge)) {
		const struct run *first = &merge->heap.items[0];

		bytes += first->next->record.bytes.size;
		lp_history_feed(merge->histories.items[first->input->index], first->next, deliveries);
		advance_first_run(merge);
	}
	return bytes;
}
