/* A function's basic blocks and their edges, with dominators, post-dominators, loops and live registers. */
#pragma once

#include "internal/dwarf/code.h"

struct lp_block_list {
	const struct lp_block **items;
	uint32_t count;
};

/* Control enters only at the first instruction. A call does not end a block, unless it is known not to come back. */
struct lp_block {
	const struct lp_node *first, *last;
	struct lp_block_list predecessors, successors; /* each once; a branch's fall-through comes first */
	uint32_t number;			       /* its index, for arrays with an item for each block */

	bool is_root;	 /* control comes from outside: the entry, a landing pad, the target of an unknown jump */
	bool is_exit;	 /* control may leave: a return, a tail call, a call that does not come back, a trap */
	bool is_padding; /* it never runs, and has no edges */

	/* The immediate ones. NULL where several roots or exits lead round any other block, or no exit is reached. */
	const struct lp_block *dominator, *post_dominator;

	/* A loop is named by its header. One that can be entered in several places has the first for a header. */
	const struct lp_block *loop;	   /* the innermost around the block, which a header is in; or NULL */
	const struct lp_block *outer_loop; /* of a header */

	uint32_t live_registers; /* at its start. Ask lp_live_registers(). */
};

struct lp_blocks {
	struct lp_block *items; /* by address */
	size_t count;
	struct lp_code *code;
	const struct lp_body *body;
	const struct lp_graph *graph;
	const struct lp_block *entry; /* NULL if it could not be decoded */
	struct lp_block_list order;   /* reverse postorder, without padding: forward edges go forward in it */
};

const struct lp_blocks *lp_code_blocks(struct lp_code *code, const struct lp_body *body);

/* Fills in the blocks of their graph. */
void lp_blocks_build(struct lp_blocks *blocks, struct lp_arena *arena);

const struct lp_block *lp_block_around(const struct lp_blocks *blocks, uint64_t link_address); /* or NULL */

static inline const struct lp_block *lp_block_of(const struct lp_blocks *blocks, const struct lp_node *node)
{
	return lp_block_around(blocks, node->instruction.address);
}

static inline bool lp_block_is_dead_end(const struct lp_block *block)
{
	return block->is_exit &&
	       (block->last->instruction.flow == LP_FLOW_CALL || block->last->instruction.flow == LP_FLOW_TRAP);
}

/* A block dominates and post-dominates itself. */
bool lp_block_dominates(const struct lp_block *dominator, const struct lp_block *block);
bool lp_block_post_dominates(const struct lp_block *post_dominator, const struct lp_block *block);
bool lp_block_is_in_loop(const struct lp_block *block, const struct lp_block *header); /* at any depth */

enum lp_direction { LP_FORWARD, LP_BACKWARD };

static inline const struct lp_block_list *lp_block_neighbours(const struct lp_block *block, enum lp_direction direction)
{
	return direction == LP_FORWARD ? &block->successors : &block->predecessors;
}

/*
 * Marks the blocks that one or more edges lead to from `from`. A barrier is marked but not passed, and neither is a
 * block that is marked already. Both arrays have an item for each block; `is_barrier` may be NULL.
 */
void lp_blocks_reach(const struct lp_block *from, enum lp_direction direction, const bool *is_barrier,
		     bool *is_reached);

enum lp_walk_step { LP_WALK_ON, LP_WALK_END_PATH, LP_WALK_FOUND };

/* Embed this first in what the visits need. */
struct lp_instruction_walk {
	enum lp_walk_step (*visit)(struct lp_instruction_walk *walk, const struct lp_node *node);
	bool met_unknown_path; /* backward from a landing pad, or either way through an unknown jump */
};

/* Visits the instructions that may run before the node, or from it on. Gives the one that was found, or NULL. */
const struct lp_node *lp_blocks_walk(const struct lp_blocks *blocks, const struct lp_node *node,
				     enum lp_direction direction, struct lp_instruction_walk *walk);

/* Whether the two run in turns, and so equally often, as long as each call between them comes back. */
bool lp_blocks_run_equally_often(const struct lp_blocks *blocks, const struct lp_block *a, const struct lp_block *b);

/* The registers that may be read, from the node on, before they are overwritten. Bits are lp_register_use's. */
uint32_t lp_live_registers(const struct lp_blocks *blocks, const struct lp_node *node);

/* Fills in live_registers, given what each block reads before it overwrites it, and what it overwrites. */
void lp_blocks_find_liveness(struct lp_blocks *blocks, const struct lp_register_use *uses);
