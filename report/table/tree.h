/* Call trees, made from tails when a view asks, and only as far as it shows them. */
#pragma once

#include "table.h"

struct lp_call_node {
	const struct lp_cell *step; /* NULL at the root */
	const struct lp_call_node *parent;
	struct lp_count count;
	struct lp_count own;		 /* of the chains that end here */
	struct lp_branch_totals *branch; /* NULL unless it is a branch's source */
	struct lp_call_node *children;	 /* heaviest first */
	size_t child_count;
	struct lp_tail *unsorted; /* while the tree grows */
};

/* The chains that go on past the node. */
static inline struct lp_count lp_node_onward(const struct lp_call_node *node)
{
	return (struct lp_count){ node->count.samples - node->own.samples, node->count.period - node->own.period };
}

/* Which nodes to leave out. Shares are of periods. */
struct lp_pruning {
	double least_period;
	double least_percent_of_fork; /* of what goes on from the parent */
	uint64_t least_samples;
};

/* Makes one tree at a time. Start it with its table, and the rest zeroed. */
struct lp_grower {
	const struct lp_table *table;
	struct lp_pruning pruning;
	uint32_t *child_numbers; /* by the rank of a step: its place among the children in hand, from 1 */
	LP_VECTOR(struct lp_call_node) children;
	struct lp_arena arena;
};

/* A tree lasts until the next one. */
const struct lp_call_node *lp_row_tree(struct lp_grower *grower, const struct lp_table_row *row);

/* All of the table's stacks, under their events if there are several, and the columns that describe no frame. */
const struct lp_call_node *lp_table_tree(struct lp_grower *grower);

/* For that tree: leaves out the nodes with less than a fraction of all hits, or with -g period, of all periods. */
void lp_prune_below(struct lp_grower *grower, double fraction);

void lp_grower_release(struct lp_grower *grower);
LP_DEFINE_SCOPED_VALUE(lp_grower)
