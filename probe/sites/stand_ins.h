/* Instructions that can take a probe in place of another. */
#pragma once

#include "../points/resolver.h"

enum lp_freedom {
	LP_ACROSS_INERT,
	LP_ACROSS_UNSEEN, /* also across what changes only vector registers */
	LP_ACROSS_ALL,
};

/* The neighbour that runs exactly as often as the node; NULL at the edge of its block. */
const struct lp_node *lp_neighbour(const struct lp_graph *graph, const struct lp_node *node, bool is_forward);
bool lp_may_cross(const struct lp_instruction *instruction, enum lp_freedom freedom);

/* The nearest instruction in one direction that can stand in for the node; NULL if there is none. */
const struct lp_node *lp_find_stand_in(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node,
				       bool is_forward, enum lp_freedom freedom);
const struct lp_node *lp_find_either_way(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node,
					 enum lp_freedom freedom);
