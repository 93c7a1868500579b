/* What a report could ask about a hit is what a capture has to keep. */
#pragma once

#include "internal/report/analysis.h"

static inline void lp_hit_resolve_all(struct lp_hit *hit)
{
	lp_hit_stack(hit);
	lp_hit_branches(hit);
	if (hit->event->sample_type & PERF_SAMPLE_ADDR)
		lp_hit_data_location(hit);
}
