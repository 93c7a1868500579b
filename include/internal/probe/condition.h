/*
 * Where a probe's condition runs. The recorder applies every condition that the catalog holds, so a filter or a BPF
 * program need only be sure never to drop a hit that passes.
 */
#pragma once

#include "internal/probe/plan.h"

enum lp_condition_way {
	LP_CONDITION_ANYWHERE, /* the first of the others that can do it */
	LP_CONDITION_IN_FILTER,
	LP_CONDITION_IN_BPF,
	LP_CONDITION_IN_RECORDER,
};

/* Appends the event's condition as a tracefs filter. LP_UNSUPPORTED says what a filter cannot express. */
struct lp_error *lp_condition_filter(const struct lp_planned_event *event, struct lp_text *out);

/*
 * A BPF program knows which site was hit only from its registers. Where BPF alone can do the work, two sites may share
 * an event only if this is true of them.
 */
bool lp_bpf_tells_apart(const struct lp_target *target, const struct lp_site *a, const struct lp_site *b);
