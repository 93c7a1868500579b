/*
 * The pass over the hits. Those that agree in all that a report shows form one group, so that the rest of the work
 * is done once for each distinct stack. Each worker fills its own map of groups; sums are the same in any order.
 */
#pragma once

#include "branch_history.h"
#include "internal/base/map.h"
#include "layout.h"

struct lp_count {
	uint64_t samples;
	uint64_t period; /* what shares are computed from */
};

static inline void lp_count_add(struct lp_count *sum, struct lp_count more)
{
	sum->samples += more.samples;
	sum->period += more.period;
}

/* The start of a group's key, which goes on with the values of its columns. */
struct lp_group_key {
	const struct lp_event *event;
	const struct lp_location *code;	  /* the hit's own, or a branch's target; NULL if the layout shows no code */
	const struct lp_location *source; /* a branch's source */
	const struct lp_location *data;
	uint32_t depth;
	uint16_t branch_count; /* the stack starts with the target and the source of so many branches */
	bool has_stack, is_cut;
	const struct lp_location *stack[]; /* innermost first */
};

struct lp_group {
	const struct lp_group_key *key;
	struct lp_count count;
	const struct lp_value *values; /* of the columns that describe no frame, in their order */
	size_t values_key_size;
	struct lp_branch_totals *branches;
	const struct lp_table_row *row; /* its own, once the table has rows; NULL if -x leaves it out */
	const struct lp_chain *chain;	/* if it has a row, and the layout shows chains */
};

struct lp_groups {
	LP_ITEMS(struct lp_group *);
	uint64_t *hits;				     /* by event index, after the filters */
	LP_VECTOR(struct lp_group_worker *) workers; /* own the groups */
};

struct lp_error *lp_groups_collect(struct lp_analysis *analysis, const struct lp_layout *layout,
				   struct lp_groups *groups);

/* The first member of whatever wants to know which hits are behind the groups. */
struct lp_group_visitor {
	/* For each hit in time order, or for each of its branches where those are counted. */
	void (*visit)(struct lp_group_visitor *visitor, struct lp_hit *hit, const struct lp_group *group,
		      uint64_t period);
};

/* Another pass over the hits that the groups were collected from. */
struct lp_error *lp_groups_revisit(struct lp_analysis *analysis, const struct lp_layout *layout,
				   const struct lp_groups *groups, struct lp_group_visitor *visitor);
void lp_groups_release(struct lp_groups *groups);
