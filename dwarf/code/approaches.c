/*
 * An instruction runs once for each time that control takes one of the edges that lead to it. A jump or a branch is
 * emulated, and its flags say which edge is taken. Only one edge can fall through, and that is followed further back.
 */
#include "internal/base/string.h"
#include "internal/dwarf/habits.h"
#include "internal/dwarf/stretches.h"
#include "private.h"

enum { LONGEST_WAY = 64 /* instructions */, LONGEST_DETOUR = 5 /* blocks */ };

struct search {
	const struct lp_blocks *blocks;
	const struct lp_node *goal;
	struct lp_approaches *found;
};

/* Unless it is a tail call of another file's function, its targets are only guessed. */
static bool may_jump_anywhere(struct lp_binary *binary, const struct lp_instruction *instruction)
{
	if (instruction->flow != LP_FLOW_INDIRECT_JUMP)
		return false;

	const struct lp_section *section = lp_binary_section_at(binary, instruction->reference);

	return !section || !lp_starts_with(section->name, ".got");
}

/* Code that nothing seems to lead to shows that some edge was missed, and other functions may jump into assembly. */
static bool check_edges(const struct lp_blocks *blocks)
{
	enum lp_language language =
		blocks->body->unit ? lp_unit_habits(blocks->body->unit)->language : LP_LANGUAGE_UNKNOWN;
	struct lp_binary *binary = blocks->code->binary;

	LP_EACH(block, blocks)
		if (may_jump_anywhere(binary, &block->last->instruction) ||
		    (block->is_root && block != blocks->entry &&
		     !lp_may_be_landing_pad(binary, block->first->instruction.address)))
			return false;
	return language != LP_LANGUAGE_UNKNOWN && language != LP_LANGUAGE_ASSEMBLY;
}

static bool are_edges_known(const struct lp_blocks *blocks)
{
	struct lp_function_code *function = lp_code_of(blocks->code, blocks->body);

	if (!function->has_checked_edges)
		function->are_edges_known = check_edges(blocks);
	function->has_checked_edges = true;
	return function->are_edges_known;
}

/* A landing pad may be empty, or seem to be padding, and so go on into code that jumps lead to as well. */
static bool may_be_landed_on(const struct lp_blocks *blocks, const struct lp_node *node)
{
	for (; !lp_may_be_landing_pad(blocks->code->binary, node->instruction.address); node--)
		if (node == blocks->graph->items || !lp_block_of(blocks, node - 1)->is_padding)
			return false;
	return true;
}

static bool soon_leads_to(const struct lp_block *block, const struct lp_block *goal, unsigned int depth)
{
	if (block == goal || lp_block_is_dead_end(block))
		return true;
	return depth && !block->is_exit && block->successors.count <= 2 &&
	       LP_ALL(next, &block->successors, soon_leads_to(*next, goal, depth - 1));
}

/* As the branch that ends a round of the goal's loop does, or the one that starts an `if` before it. */
static bool runs_no_more_than(const struct lp_block *block, const struct lp_block *goal)
{
	bool follows = lp_block_dominates(goal, block);

	return (block->loop ? follows && lp_block_is_in_loop(goal, block->loop)
			    : follows || lp_block_post_dominates(goal, block)) ||
	       soon_leads_to(block, goal, LONGEST_DETOUR);
}

static bool take(const struct search *search, struct lp_approach approach)
{
	struct lp_approaches *found = search->found;

	if (found->count == found->most || lp_code_refusal(search->blocks->code, &approach.node->instruction) ||
	    !found->accepts(found, &approach))
		return false;
	LP_PUSH(found, approach);
	return true;
}

/* The states of the flags in which it jumps; none if that is not known. */
static uint32_t flags_taking(struct lp_binary *binary, const struct lp_instruction *jump)
{
	const struct lp_flags *flags = lp_binary_arch(binary)->flags;

	if (jump->flow == LP_FLOW_BRANCH && flags)
		return flags->taking(lp_binary_bytes_at(binary, jump->address));
	return jump->flow == LP_FLOW_JUMP ? LP_ANY_FLAGS : 0;
}

static bool take_jump(const struct search *search, const struct lp_block *from, const struct lp_node *next)
{
	const struct lp_instruction *jump = &from->last->instruction;
	uint32_t taken = flags_taking(search->blocks->code->binary, jump);
	uint32_t flags =
		(jump->target == next->instruction.address ? taken : 0) | (from->last + 1 == next ? ~taken : 0);

	return taken && jump->is_emulated &&
	       take(search,
		    (struct lp_approach){ from->last, next, flags,
					  !runs_no_more_than(from, lp_block_of(search->blocks, search->goal)) });
}

static bool take_edges_to(const struct search *search, const struct lp_node *next);

static bool take_fall_through(const struct search *search, const struct lp_node *node)
{
	struct lp_approach approach = { node, node + 1, .flags = LP_ANY_FLAGS };

	if (search->goal - node > LONGEST_WAY || !lp_surely_goes_on(search->blocks, node))
		return false;
	return (node->instruction.is_emulated && take(search, approach)) || take_edges_to(search, node) ||
	       take(search, approach);
}

static bool take_edges_to(const struct search *search, const struct lp_node *next)
{
	const struct lp_blocks *blocks = search->blocks;
	const struct lp_block *block = lp_block_of(blocks, next);
	size_t known = search->found->count;
	bool falls_in = false;

	if (may_be_landed_on(blocks, next))
		return false;
	if (next != block->first)
		return take_fall_through(search, next - 1);

	bool is_taken = !block->is_root && !block->is_padding && are_edges_known(blocks);

	LP_EACH(before, &block->predecessors) {
		if ((*before)->last->instruction.flow == LP_FLOW_NEXT)
			falls_in = true;
		else
			is_taken = is_taken && take_jump(search, *before, next);
	}
	is_taken = is_taken && (!falls_in || take_fall_through(search, next - 1));
	if (!is_taken)
		search->found->count = known;
	return is_taken;
}

bool lp_find_approaches(const struct lp_blocks *blocks, const struct lp_node *goal, struct lp_approaches *approaches)
{
	approaches->count = 0;
	return take_edges_to(&(struct search){ blocks, goal, approaches }, goal) &&
	       approaches->items[0].node->instruction.is_emulated;
}
