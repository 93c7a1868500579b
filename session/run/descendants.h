/*
 * The processes that a session traces by now: its first ones, and all that they have forked, orphans too. An event that
 * is opened late, or again, is opened on these.
 *
 * This also keeps uprobes in them. The kernel keeps a breakpoint in a process while some perf event names one of its
 * threads as its target. But at a context switch between two threads with the same inherited events, it exchanges their
 * events to save time. When one of them then exits, it takes the events that name the other with it, and the other's
 * hits stop without a trace. From Linux 6.12 an inherited event with PERF_SAMPLE_READ turns that exchange off. Before,
 * each new process gets an anchor as soon as we hear of it: an idle event of its own, which is not inherited and so is
 * never exchanged.
 */
#pragma once

#include "../state.h"

struct lp_descendants;

struct lp_error *lp_descendants_new(const struct lp_session *session, int command_pid, struct lp_descendants **ret);
void lp_descendants_free(struct lp_descendants *descendants);
LP_DEFINE_SCOPED(lp_descendants)

/* It polls readable when lp_descendants_update() must not wait. */
int lp_descendants_fd(const struct lp_descendants *descendants);
struct lp_error *lp_descendants_update(struct lp_descendants *descendants);

void lp_descendants_list(const struct lp_descendants *descendants, struct lp_pids *pids);

/* The CPU time of them all since the start, of those that have ended too. */
uint64_t lp_descendants_cpu_ns(const struct lp_descendants *descendants);

/* Opens the recorder's waiting events on each of their threads. */
struct lp_error *lp_descendants_attach(struct lp_descendants *descendants, struct lp_recorder *recorder);

/* An anchor holds breakpoints in too, so call this when a uprobe event has been lifted. It accepts NULL. */
void lp_descendants_renew_anchors(struct lp_descendants *descendants);
