/* What the files of this folder share. */
#pragma once

#include "internal/report/analysis.h"
#include "internal/report/pack.h"

/* sources.c: the sections that hold source lines: a path, then pairs of a line's number and its text, by rising number.
 */

#define LP_SOURCE_SECTION "source"

/* What a report could ask about a hit is what a capture has to keep. */

static inline void lp_hit_resolve_all(struct lp_hit *hit)
{
	lp_hit_stack(hit);
	lp_hit_branches(hit);
	if (hit->event->sample_type & PERF_SAMPLE_ADDR)
		lp_hit_data_location(hit);
}
