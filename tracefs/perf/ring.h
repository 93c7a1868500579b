/* The buffer in which one CPU's events leave their records. */
#pragma once

#include "internal/tracefs/recorder.h"

/* The fields that every sample of ours starts with. */
struct lp_sample_start {
	struct perf_event_header header;
	uint64_t id, ip;
	uint32_t pid, tid;
	uint64_t time;
};

struct lp_ring {
	int cpu, fd;
	struct perf_event_mmap_page *page; /* NULL if it is not open */
	uint64_t head, newest;		   /* as of the last refresh */
	uint64_t gap_start, gap_end;	   /* when it began to lose records, or 0; when the last such gap was over */
	uint64_t lost_at_gap_end;	   /* by all events on all rings */
	struct lp_text joined;		   /* a record that wrapped around the end */
};

struct lp_error *lp_ring_open(struct lp_ring *ring, int cpu, struct lp_ring_size size);
void lp_ring_close(struct lp_ring *ring);

/* Takes in what the kernel has written; the calls below go no further. Returns its newest time, or 0 if empty. */
uint64_t lp_ring_refresh(struct lp_ring *ring);

bool lp_ring_is_behind(const struct lp_ring *ring); /* it holds twice what wakes us */

/* The time of the next record; UINT64_MAX if there is none. */
uint64_t lp_ring_next_time(const struct lp_ring *ring);

/* Some whole records up to that time, read in place; empty if there are none. They stay until they are consumed. */
struct lp_bytes lp_ring_peek(struct lp_ring *ring, uint64_t until);

/* True if the ring was so full that a record may have found no room. */
bool lp_ring_consume(struct lp_ring *ring, size_t size);
