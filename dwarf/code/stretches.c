/*
 * A load or a store can fault, and a line that crashes is just the one whose hit must not go missing. So an access
 * counts as safe only in the stack, at a fixed address, or in an object that the code has just used.
 */
#include "internal/dwarf/stretches.h"

#include "internal/dwarf/cfi.h"
#include "private.h"

enum { FARTHEST_MEMBER = 4096, MAX_LOOK_BACK = 32, LONGEST_STRETCH = 256 };

bool lp_code_points_to_stack(struct lp_code *code, const struct lp_node *node, unsigned int number)
{
	const struct lp_cfi_row *row = lp_binary_cfi_at(code->binary, node->instruction.address);

	return number == lp_binary_arch(code->binary)->stack_pointer ||
	       (row && row->cfa.kind == LP_CFI_REGISTER && row->cfa.base_register == number);
}

/* The one instruction that can have run just before, unless it is a call, which may free anything. */
static const struct lp_node *only_predecessor(const struct lp_blocks *blocks, const struct lp_node *node)
{
	const struct lp_block *block = lp_block_of(blocks, node);
	const struct lp_node *before = node - 1;

	if (node == block->first)
		before = !block->is_root && block->predecessors.count == 1 ? block->predecessors.items[0]->last : NULL;
	return before && before->instruction.flow != LP_FLOW_CALL ? before : NULL;
}

static bool is_member_access(const struct lp_effect *effect)
{
	return effect->memory == LP_MEMORY_BASED && effect->access.offset >= 0 &&
	       effect->access.offset < FARTHEST_MEMBER;
}

/* Whether the same pointer was followed on the only way here, and for a store written through. */
static bool was_followed(struct lp_code *code, const struct lp_blocks *blocks, const struct lp_node *node,
			 struct lp_access access)
{
	unsigned int pointer = access.base;

	for (size_t steps = 0; steps < MAX_LOOK_BACK && (node = only_predecessor(blocks, node)); steps++) {
		struct lp_effect effect = lp_code_register_use(code, node).effect;

		if (node->instruction.flow == LP_FLOW_BRANCH &&
		    !(lp_code_register_use(code, node).changed >> pointer & 1))
			continue;
		if (!effect.is_known)
			return false;
		if (effect.written >> pointer & 1) {
			if (effect.sum.bits != 64 || effect.sum.target != pointer || effect.sum.addend)
				return false;
			pointer = effect.sum.source;
		} else if (is_member_access(&effect) && effect.access.base == pointer &&
			   effect.access.writes >= access.writes) {
			return true;
		}
	}
	return false;
}

const struct lp_node *lp_code_sure_successor(struct lp_code *code, const struct lp_blocks *blocks,
					     const struct lp_node *node)
{
	const struct lp_block *block = lp_block_of(blocks, node);

	if (!block || block->is_padding || node == block->last || node->instruction.flow != LP_FLOW_NEXT ||
	    blocks->graph->has_unknown_jumps)
		return NULL;

	struct lp_effect effect = lp_code_register_use(code, node).effect;
	bool is_safe = effect.memory == LP_MEMORY_NONE || effect.memory == LP_MEMORY_FIXED ||
		       (effect.memory == LP_MEMORY_BASED && lp_code_points_to_stack(code, node, effect.access.base)) ||
		       (is_member_access(&effect) && was_followed(code, blocks, node, effect.access));

	return effect.is_known && is_safe ? node + 1 : NULL;
}

const struct lp_node *lp_code_cheapest_alike(struct lp_code *code, const struct lp_blocks *blocks,
					     const struct lp_node *node)
{
	const struct lp_node *first = node, *best = NULL;

	while (first > blocks->graph->items && node - first < LONGEST_STRETCH &&
	       lp_code_sure_successor(code, blocks, first - 1))
		first--;
	for (const struct lp_node *it = first; it && it - node < LONGEST_STRETCH;
	     it = lp_code_sure_successor(code, blocks, it)) {
		if (lp_code_refusal(code, &it->instruction))
			continue;
		if (it->instruction.is_emulated)
			return it;
		best = best ?: it;
	}
	return best ?: node;
}
