/* The buffer in which one CPU's events leave their records. */
#pragma once

#include "internal/tracefs/recorder.h"

struct lp_ring {
	int cpu, fd;
	struct perf_event_mmap_page *page; /* NULL if it is not open */
	struct lp_text joined;		   /* a record that wrapped around the end */
};

struct lp_error *lp_ring_open(struct lp_ring *ring, int cpu, struct lp_ring_size size);
void lp_ring_close(struct lp_ring *ring);

/* Where the kernel has got to. */
uint64_t lp_ring_head(const struct lp_ring *ring);

/* Some whole records from before head, read in place; empty when there are no more. They stay until consumed. */
struct lp_bytes lp_ring_peek(struct lp_ring *ring, uint64_t head);
void lp_ring_consume(struct lp_ring *ring, size_t size);
