/* Moving sites to instructions that the kernel emulates, where a hit costs a fraction of a single step. */
#pragma once

#include "internal/probe/plan.h"

/*
 * The plans are all the probes that will be in place, so that each keeps its order among them. Their sites, fetches
 * and catalogs change together. With stacks, the stack at a hit stays as it was.
 */
void lp_plans_move_sites(struct lp_plan *const *plans, size_t count, bool with_stacks);
