/* A hit's last branches as the start of its call graph, with each loop shown once. */
#pragma once

#include "internal/base/vector.h"
#include "internal/report/hit.h"

/* Sums over the times that one branch was taken. */
struct lp_branch_totals {
	uint64_t taken, mispredicted, cycles;
	uint64_t loops, iterations, loop_cycles; /* of the loops that this branch closed */
};

void lp_branch_totals_add(struct lp_branch_totals *sum, const struct lp_branch_totals *more);

struct lp_branch_history {
	LP_VECTOR(const struct lp_location *) locations; /* each branch's target and source, then the older callers */
	LP_VECTOR(struct lp_branch_totals) branches;
};

/* Replaces what the history held. */
void lp_branch_history_read(struct lp_branch_history *history, struct lp_branches branches, struct lp_stack stack);
void lp_branch_history_release(struct lp_branch_history *history);
