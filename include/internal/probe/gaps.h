/* The fields of a plan that have no value at some of its sites. */
#pragma once

#include "internal/probe/plan.h"

struct lp_gap {
	const char *field;
	const char *reason; /* at the first such site */
	size_t site_count;
};

struct lp_gaps {
	LP_ITEMS(struct lp_gap); /* in the order in which they first occur; they borrow from the plan */
	size_t site_count;	 /* of the whole plan, without its helpers */
};

/* gaps starts zeroed, and the caller frees its items. */
void lp_plan_gaps(const struct lp_plan *plan, struct lp_gaps *gaps);
