/* A perf.data file, pipe or directory, read once and indexed. Any thread may look at it. */
#pragma once

#include "internal/base/map.h"
#include "internal/base/notice.h"
#include "internal/tracefs/records.h"

/* Consecutive records: the unit of work of a reader's second pass. */
struct lp_chunk {
	struct lp_bytes records;
	uint64_t position; /* of its first byte among all the capture's records */
	size_t sample_count;
	uint64_t oldest, newest; /* the moments of its samples */
};

struct lp_timed_record {
	uint64_t moment, position;
	struct lp_record record;
};

int lp_timed_record_compare(const void *first, const void *second); /* by moment, then by position */

struct lp_capture {
	const char *path;
	struct lp_capture_header header;
	struct lp_parser *parser;

	LP_VECTOR(struct lp_chunk) chunks;	     /* in file order */
	LP_VECTOR(struct lp_timed_record) side_band; /* the records of changes and of losses, by moment */
	struct lp_map deferred_callchains;

	/* A record's moment is its time, or its position in a capture whose records do not all have times. */
	bool has_times;
	uint64_t first_time, last_time; /* of the samples */

	uint64_t record_counts[LP_RECORD_TYPE_COUNT]; /* by type */
	uint64_t *sample_counts;		      /* for each of the header's events */
	bool is_damaged;			      /* or cut short; a notice has said where */

	LP_VECTOR(struct lp_bytes) mapped; /* its files */
};

/* "-" is standard input. Damage among the records is a notice, and what can be read is kept. */
struct lp_error *lp_capture_open(const char *path, const struct lp_notices *notices, struct lp_capture **ret);
void lp_capture_free(struct lp_capture *capture);
LP_DEFINE_SCOPED(lp_capture)

/* The user part of the stack of a sample that has a deferred cookie. It is empty if its record was lost. */
struct lp_words lp_capture_deferred_callchain(const struct lp_capture *capture, const struct lp_sample *sample);

/*
 * Gives the kernel's records and the ends of rounds to a sink, in file order. The caller calls begin() and end(), so
 * it may change the header and add sections.
 */
struct lp_error *lp_capture_replay(const struct lp_capture *capture, struct lp_sink *sink);

/* Unmaps the pages that were read so far, lest they pile up in the process. They come back when they are touched. */
void lp_capture_shed_pages(const struct lp_capture *capture);
enum { LP_SHED_INTERVAL = 16 << 20 }; /* the bytes to read between two such calls */
