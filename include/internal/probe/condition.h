/* What the kernel can do about a condition or a site without BPF's help, and with it. */
#pragma once

#include "internal/probe/plan.h"

/* Appends the event's condition as a tracefs filter. LP_UNSUPPORTED says what a filter cannot express. */
struct lp_error *lp_condition_filter(const struct lp_planned_event *event, struct lp_text *out);
bool lp_filter_can_test(const struct lp_term *condition, const struct lp_fetch *fetches);

/*
 * A BPF program knows which site was hit only from its registers. Where BPF alone can do the work, two sites may share
 * an event only if this is true of them.
 */
bool lp_bpf_tells_apart(const struct lp_target *target, const struct lp_site *a, const struct lp_site *b);
