/*
 * The calls in flight of one stream, for each task: a thread, or in Go code a goroutine.
 *
 * There is one rule for losses. A task's hits fall into epochs, within which none is missing, and nothing pairs across
 * two of them. Every task starts a new one at a loss, and at each hit while a gap is open: while some ring is full, or
 * the probes are lifted. A task starts one of its own when its id is used again, and when it changes CPU in a stream
 * that has losses but marks no gaps, since each CPU then tells of a loss only with its own next record.
 */
#pragma once

#include "internal/dwarf/catalog.h"
#include "internal/report/hit.h"
#include "internal/tracefs/records.h"

struct lp_calls;
struct lp_pending_returns;

struct lp_calls *lp_calls_new(size_t stream_index); /* no two streams have an epoch in common */
void lp_calls_free(struct lp_calls *calls);
LP_DEFINE_SCOPED(lp_calls)

/* These take a stream in time order. First, any record that is no sample; or the same already parsed. */
void lp_calls_take_record(struct lp_calls *calls, const struct lp_parser *parser, const struct lp_record *record);
void lp_calls_take_loss(struct lp_calls *calls, const struct lp_loss *loss);
void lp_calls_end_thread(struct lp_calls *calls, int32_t tid); /* on exit and exec */

/* hit is NULL unless the sample is of one of lineprobe's events. Its entry is set, and lasts until the next sample. */
struct lp_call lp_calls_take_sample(struct lp_calls *calls, const struct lp_origin *origin, struct lp_raw_hit *hit);

/* Those of the last sample's task. */
struct lp_pending_returns *lp_calls_pending_returns(struct lp_calls *calls);

/* A finished capture can tell of its losses before its first sample. */
void lp_calls_expect_loss(struct lp_calls *calls, const struct lp_loss *loss);
