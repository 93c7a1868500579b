/*
 * What was mapped where, and what each thread was called, at any time. Changes go in in time order, from one thread;
 * while none does, any thread may ask.
 */
#pragma once

#include "internal/base/map.h"
#include "internal/tracefs/records.h"
#include "space.h"

struct lp_timeline;

/* It borrows both. */
struct lp_timeline *lp_timeline_new(const struct lp_capture_header *header, struct lp_symbolizer *symbolizer);
void lp_timeline_free(struct lp_timeline *timeline);
LP_DEFINE_SCOPED(lp_timeline)

/* A change that is older than the one before it takes that one's time. */
void lp_timeline_apply(struct lp_timeline *timeline, const struct lp_change *change);

/* Frees what only questions about earlier times would need. It is cheap to call often. */
void lp_timeline_prune(struct lp_timeline *timeline, uint64_t time);

/*
 * The process's space in user mode, the kernel's in kernel mode, and that guest's kernel in guest kernel mode. It is
 * valid until the timeline next changes.
 */
struct lp_space lp_timeline_space(const struct lp_timeline *timeline, int32_t pid, uint8_t cpu_mode, uint64_t time);

/* NULL if unknown. It is valid until the timeline is next pruned. */
const char *lp_timeline_comm(const struct lp_timeline *timeline, int32_t tid, uint64_t time);
