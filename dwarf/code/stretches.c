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
	const struct lp_blocks *blocks;
	struct lp_access access;
	size_t steps, join_count;
	struct {
		const struct lp_block *block;
		unsigned int pointer;
	} joins[MAX_JOINS];
};

const struct lp_node *lp_code_node_at(struct lp_code *code, struct lp_index *index, uint64_t link_address,
				      const struct lp_blocks **blocks)
{
	const struct lp_body *body = lp_index_body_at(index, link_address);

	*blocks = body ? lp_code_blocks(code, body) : NULL;
	return body ? lp_graph_at((*blocks)->graph, link_address) : NULL;
}

bool lp_code_points_to_stack(struct lp_code *code, const struct lp_node *node, unsigned int number)
{
	const struct lp_cfi_row *row = lp_binary_cfi_at(code->binary, node->instruction.address);

	return number == code->arch->stack_pointer ||
	       (row && row->cfa.kind == LP_CFI_REGISTER && row->cfa.base_register == number);
}

/* A store needs an earlier store, since what can be read may not be writable. */
static bool vouches_for(const struct lp_register_use *earlier, unsigned int pointer, struct lp_access access)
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
	return LP_ALL(before, &block->predecessors, was_used_before(look, *before, (*before)->last + 1, pointer));
}

/* A call, whose effect is never known, may free anything. */
static bool was_used_before(struct look_back *look, const struct lp_block *block, const struct lp_node *end,
			    unsigned int pointer)
{
	for (const struct lp_node *node = end; node > block->first;) {
		struct lp_register_use use = lp_code_register_use(look->blocks->code, --node);
		enum lp_flow flow = node->instruction.flow;

		if ((flow == LP_FLOW_BRANCH || flow == LP_FLOW_JUMP) && !(use.changed >> pointer & 1))
			continue;
		if (!use.is_plain || ++look->steps > MAX_LOOK_BACK)
			return false;
		if (use.changed >> pointer & 1) {
			if (use.sum.bits != 64 || use.sum.target != pointer || use.sum.addend)
				return false;
			pointer = use.sum.source;
		} else if (vouches_for(&use, pointer, look->access)) {
			return true;
		}
	}
	return was_used_on_ways_to(look, block, pointer);
}

bool lp_surely_goes_on(const struct lp_blocks *blocks, const struct lp_node *node)
{
	const struct lp_block *block = lp_block_of(blocks, node);

	if (!block || block->is_padding || node->instruction.flow != LP_FLOW_NEXT || blocks->graph->has_unknown_jumps)
		return false;

	struct lp_register_use use = lp_code_register_use(blocks->code, node);

	if (use.is_plain && use.memory == LP_MEMORY_FIXED && use.access.writes)
		return lp_binary_is_writable(blocks->code->binary,
					     node->instruction.address + node->instruction.size + use.access.offset);
	if (!use.is_plain || use.memory != LP_MEMORY_BASED)
		return use.is_plain && use.memory != LP_MEMORY_COMPUTED;
	return lp_code_points_to_stack(blocks->code, node, use.access.base) ||
	       was_used_before(&(struct look_back){ blocks, .access = use.access }, block, node, use.access.base);
}

const struct lp_node *lp_sure_successor(const struct lp_blocks *blocks, const struct lp_node *node)
{
	return lp_surely_goes_on(blocks, node) && node != lp_block_of(blocks, node)->last ? node + 1 : NULL;
}

const struct lp_node *lp_cheapest_alike(const struct lp_blocks *blocks, const struct lp_node *node)
{
	const struct lp_node *first = node, *best = NULL;

	while (first > blocks->graph->items && node - first < LONGEST_STRETCH && lp_sure_successor(blocks, first - 1))
		first--;
	for (const struct lp_node *it = first; it && it - node < LONGEST_STRETCH; it = lp_sure_successor(blocks, it)) {
		if (lp_code_is_cheap(blocks->code, it))
			return it;
		if (!best && !lp_code_refusal(blocks->code, &it->instruction))
			best = it;
	}
	return best ?: node;
}
