/* Instructions that run exactly as often as each other, since none between them can branch, call or fault. */
#pragma once

#include "internal/dwarf/blocks.h"
#include "internal/dwarf/flags.h"

/* The instruction that starts at the address, and its function's blocks. NULL if there is none. */
const struct lp_node *lp_code_node_at(struct lp_code *code, struct lp_index *index, uint64_t link_address,
				      const struct lp_blocks **blocks);

/* The instruction after the node, if it runs whenever the node starts to; otherwise NULL. */
const struct lp_node *lp_sure_successor(const struct lp_blocks *blocks, const struct lp_node *node);

/* The same where that one may start another block, and so may run more often. */
bool lp_surely_goes_on(const struct lp_blocks *blocks, const struct lp_node *node);

/* Whether a register holds an address in the stack when the node starts. */
bool lp_code_points_to_stack(struct lp_code *code, const struct lp_node *node, unsigned int number);

/* Whether a probe can go there, and needs no single step. */
static inline bool lp_code_is_cheap(struct lp_code *code, const struct lp_node *node)
{
	return node->instruction.is_emulated && !lp_code_refusal(code, &node->instruction);
}

/* Of those that run as often as the node, the one that is cheapest to count: the same answer for each of them. */
const struct lp_node *lp_cheapest_alike(const struct lp_blocks *blocks, const struct lp_node *node);

/* What may lie between an instruction and one of its block that takes its probe. */
enum lp_freedom { LP_ACROSS_INERT, LP_ACROSS_UNSEEN /* also what changes only vector registers */, LP_ACROSS_ALL };

/* The nearest instruction that can stand in for the node, or NULL. */
const struct lp_node *lp_find_stand_in(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node,
				       bool is_forward, enum lp_freedom freedom);
const struct lp_node *lp_find_either_way(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node,
					 enum lp_freedom freedom);

/* The node, or another of its block, that can take a probe. NULL if there is none. */
const struct lp_node *lp_counting_stand_in(struct lp_code *code, const struct lp_graph *graph,
					   const struct lp_node *node);

/* The last of the node's block, if from the node on that does nothing but go on, unseen, to the next; else NULL. */
const struct lp_node *lp_unseen_way_to_join(const struct lp_graph *graph, const struct lp_node *node);

/* An earlier instruction after which a goal is sure to run, if it starts with the flags in one of these states. */
struct lp_approach {
	const struct lp_node *node;
	const struct lp_node *next; /* that it leads to. From there on, the way to the goal is straight. */
	uint32_t flags;
	bool may_run_more; /* a branch that may run any number of times for each time that the goal does */
};

/* Embed this first in what `accepts` needs. The caller releases the items. */
struct lp_approaches {
	LP_ITEMS(struct lp_approach);
	size_t most;
	bool (*accepts)(struct lp_approaches *approaches, const struct lp_approach *approach);
};

/* Finds approaches of which exactly one comes before each run of the goal. All but one, and at least one, are cheap. */
bool lp_find_approaches(const struct lp_blocks *blocks, const struct lp_node *goal, struct lp_approaches *approaches);

/* Whether the unwinder may go on there, to clean up or to catch an exception. */
bool lp_may_be_landing_pad(struct lp_binary *binary, uint64_t link_address);
