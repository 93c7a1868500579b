/* Instructions that run exactly as often as each other, since none between them can branch, call or fault. */
#pragma once

#include "internal/dwarf/blocks.h"

/* The instruction after the node, if it runs whenever the node starts to; otherwise NULL. */
const struct lp_node *lp_code_sure_successor(struct lp_code *code, const struct lp_blocks *blocks,
					     const struct lp_node *node);

/* Whether a register holds an address in the stack when the node starts. */
bool lp_code_points_to_stack(struct lp_code *code, const struct lp_node *node, unsigned int number);

/* Of those that run as often as the node, the one that is cheapest to count: the same answer for each of them. */
const struct lp_node *lp_code_cheapest_alike(struct lp_code *code, const struct lp_blocks *blocks,
					     const struct lp_node *node);
