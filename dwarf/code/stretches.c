/*
 * A load or a store can fault, and a line that crashes is just the one whose hit must not go missing. So an access
 * counts as safe only in the stack, at a fixed address that allows it, or in an object that the code has just used.
 */
#include "internal/dwarf/stretches.h"

#include "internal/dwarf/cfi.h"
#include "private.h"

enum { FARTHEST_MEMBER = 4096, MAX_LOOK_BACK = 128, MAX_JOINS = 16, LONGEST_STRETCH = 256 };

/* Looks for an earlier use of an access's object, on every way to it. */
struct look_back {
	const struct lp_function_code *function;
	struct lp_access access;
	size_t steps, join_count;
	struct {
		const struct lp_block *block;
		unsigned int pointer;
	} joins[MAX_JOINS];
};

const struct lp_node *lp_code_node_at(struct lp_code *code, struct lp_index *index, uint64_t link_address,
				      struct lp_function_code *function)
{
	const struct lp_body *body = lp_index_body_at(index, link_address);

	*function = (struct lp_function_code){ code, body, body ? lp_code_blocks(code, body) : NULL };
	return body ? lp_graph_at(function->blocks->graph, link_address) : NULL;
}

bool lp_code_points_to_stack(struct lp_code *code, const struct lp_node *node, unsigned int number)
{
	const struct lp_cfi_row *row = lp_binary_cfi_at(code->binary, node->instruction.address);

	return number == lp_binary_arch(code->binary)->stack_pointer ||
	       (row && row->cfa.kind == LP_CFI_REGISTER && row->cfa.base_register == number);
}

/* A store needs an earlier store, since what can be read may not be writable. */
static bool vouches_for(const struct lp_effect *earlier, unsigned int pointer, struct lp_access access)
{
	return earlier->memory == LP_MEMORY_BASED && earlier->access.base == pointer &&
	       earlier->access.writes >= access.writes && (earlier->access.offset < 0) == (access.offset < 0) &&
	       labs((long)earlier->access.offset - access.offset) < FARTHEST_MEMBER;
}

static bool was_used_before(struct look_back *look, const struct lp_block *block, const struct lp_node *end,
			    unsigned int pointer);

/* A way that comes round to a join again adds nothing. */
static bool was_used_on_ways_to(struct look_back *look, const struct lp_block *block, unsigned int pointer)
{
	for (size_t i = 0; i < look->join_count; i++)
		if (look->joins[i].block == block && look->joins[i].pointer == pointer)
			return true;
	if (block->is_root || look->join_count == MAX_JOINS)
		return false;
	look->joins[look->join_count].block = block;
	look->joins[look->join_count++].pointer = pointer;
	LP_EACH(before, &block->predecessors)
		if (!was_used_before(look, *before, (*before)->last + 1, pointer))
			return false;
	return true;
}

/* A call, whose effect is never known, may free anything. */
static bool was_used_before(struct look_back *look, const struct lp_block *block, const struct lp_node *end,
			    unsigned int pointer)
{
	for (const struct lp_node *node = end; node > block->first;) {
		struct lp_register_use use = lp_code_register_use(look->function->code, --node);
		const struct lp_effect *effect = &use.effect;
		enum lp_flow flow = node->instruction.flow;

		if ((flow == LP_FLOW_BRANCH || flow == LP_FLOW_JUMP) && !(use.changed >> pointer & 1))
			continue;
		if (!effect->is_known || ++look->steps > MAX_LOOK_BACK)
			return false;
		if (effect->written >> pointer & 1) {
			if (effect->sum.bits != 64 || effect->sum.target != pointer || effect->sum.addend)
				return false;
			pointer = effect->sum.source;
		} else if (vouches_for(effect, pointer, look->access)) {
			return true;
		}
	}
	return was_used_on_ways_to(look, block, pointer);
}

bool lp_surely_goes_on(const struct lp_function_code *function, const struct lp_node *node)
{
	const struct lp_block *block = lp_block_of(function->blocks, node);

	if (!block || block->is_padding || node->instruction.flow != LP_FLOW_NEXT ||
	    function->blocks->graph->has_unknown_jumps)
		return false;

	struct lp_effect effect = lp_code_register_use(function->code, node).effect;

	if (effect.is_known && effect.memory == LP_MEMORY_FIXED && effect.access.writes)
		return lp_binary_is_writable(function->code->binary,
					     node->instruction.address + node->instruction.size + effect.access.offset);
	if (!effect.is_known || effect.memory != LP_MEMORY_BASED)
		return effect.is_known && effect.memory != LP_MEMORY_COMPUTED;
	return lp_code_points_to_stack(function->code, node, effect.access.base) ||
	       was_used_before(&(struct look_back){ function, .access = effect.access }, block, node,
			       effect.access.base);
}

const struct lp_node *lp_sure_successor(const struct lp_function_code *function, const struct lp_node *node)
{
	return lp_surely_goes_on(function, node) && node != lp_block_of(function->blocks, node)->last ? node + 1 : NULL;
}

const struct lp_node *lp_cheapest_alike(const struct lp_function_code *function, const struct lp_node *node)
{
	const struct lp_node *first = node, *best = NULL;

	while (first > function->blocks->graph->items && node - first < LONGEST_STRETCH &&
	       lp_sure_successor(function, first - 1))
		first--;
	for (const struct lp_node *it = first; it && it - node < LONGEST_STRETCH;
	     it = lp_sure_successor(function, it)) {
		if (lp_code_is_cheap(function->code, it))
			return it;
		if (!best && !lp_code_refusal(function->code, &it->instruction))
			best = it;
	}
	return best ?: node;
}
