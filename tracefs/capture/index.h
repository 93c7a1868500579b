/* The one pass over a capture's records that completes its header, counts them and cuts them into chunks. */
#pragma once

#include "internal/tracefs/reader.h"

struct lp_chunk_index {
	struct lp_capture *capture;
	const struct lp_notices *notices;
	uint64_t position, shed_at;
	struct lp_text *section; /* the pieces so far of one of ours */
	uint64_t damage_count;
};

/* Some records, and where they came from. */
struct lp_segment {
	const char *path;
	struct lp_bytes records;
	uint64_t offset;
	bool is_inflated, may_be_cut;
};

struct lp_error *lp_chunk_index_add(struct lp_chunk_index *index, const struct lp_segment *segment);
void lp_chunk_index_finish(struct lp_chunk_index *index);
