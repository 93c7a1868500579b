/*
 * Keeps uprobes in the children of a traced process.
 *
 * The kernel keeps a breakpoint in a process while some perf event names one of its threads as its target. But at a
 * context switch between two threads with the same inherited events, it exchanges their events to save time. When one
 * of them then exits, it takes the events that name the other with it, and the other's hits stop without a trace.
 *
 * From Linux 6.12 an inherited event with PERF_SAMPLE_READ turns that exchange off. Before, each new process gets an
 * anchor as soon as we hear of it: an idle event of its own, which is not inherited and so is never exchanged.
 */
#pragma once

#include "../state.h"

struct lp_anchors;

/* Once the session's events have their formats. *ret stays NULL if none of them is at risk. */
struct lp_error *lp_anchors_new(const struct lp_session *session, int command_pid, struct lp_anchors **ret);
void lp_anchors_free(struct lp_anchors *anchors);
LP_DEFINE_SCOPED(lp_anchors)

/* It polls readable when lp_anchors_update() has work. -1 where it never will. */
int lp_anchors_fd(const struct lp_anchors *anchors);
struct lp_error *lp_anchors_update(struct lp_anchors *anchors);
