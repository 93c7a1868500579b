/* Which hits an analysis looks at. */
#pragma once

#include "internal/report/analysis.h"

struct lp_filter;

/* *ret is NULL when the options let everything through; every call here accepts that. */
struct lp_error *lp_filter_new(const struct lp_filter_options *options, struct lp_filter **ret);
void lp_filter_free(struct lp_filter *filter);
LP_DEFINE_SCOPED(lp_filter)

/* The times of the first and the last sample, which percentages refer to. */
void lp_filter_set_duration(struct lp_filter *filter, uint64_t first_time, uint64_t last_time);

bool lp_filter_passes(const struct lp_filter *filter, struct lp_hit *hit);
