/* Whether what a register holds still matters. */
#include "private.h"

struct lp_register_use lp_code_register_use(struct lp_code *code, const struct lp_node *node)
{
	const struct lp_instruction *instruction = &node->instruction;

	if (!node->use) {
		struct lp_register_use use = lp_decode_register_use(
			code->decoder, lp_binary_bytes_at(code->binary, instruction->address), instruction);

		((struct lp_node *)node)->use = lp_arena_copy(&code->arena, &use, sizeof(use));
	}
	return *node->use;
}

/* Whatever a jump leads to outside the function may read anything. */
static uint32_t live_at_end(const struct lp_block *block)
{
	enum lp_flow flow = block->last->instruction.flow;
	bool jumps_out = block->is_exit && flow != LP_FLOW_RETURN && flow != LP_FLOW_CALL && flow != LP_FLOW_TRAP;
	uint32_t live = jumps_out || flow == LP_FLOW_INDIRECT_JUMP ? UINT32_MAX : 0;

	LP_EACH(next, &block->successors)
		live |= (*next)->live_registers;
	return live;
}

void lp_blocks_find_liveness(struct lp_blocks *blocks, const struct lp_register_use *uses)
{
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (size_t i = blocks->order.count; i--;) {
			struct lp_block *block = &blocks->items[blocks->order.items[i]->number];
			struct lp_register_use use = uses[block->number];
			uint32_t live = use.read | (live_at_end(block) & ~use.overwritten);

			has_changed |= live != block->live_registers;
			block->live_registers = live;
		}
	}
}

static struct lp_register_use use_of_run(struct lp_code *code, const struct lp_node *first, const struct lp_node *last)
{
	struct lp_register_use total = { 0 };

	for (const struct lp_node *node = first; node <= last; node++) {
		struct lp_register_use use = lp_code_register_use(code, node);

		total.read |= use.read & ~total.overwritten;
		total.overwritten |= use.overwritten;
	}
	return total;
}

uint32_t lp_live_registers(const struct lp_blocks *blocks, const struct lp_node *node)
{
	struct lp_code *code = blocks->code;
	struct lp_function_code *function = lp_code_of(code, blocks->body);
	const struct lp_block *own = lp_block_of(blocks, node);

	if (!function->has_liveness) {
		LP_SCOPED_FREE struct lp_register_use *uses = lp_alloc(blocks->count, sizeof(*uses));

		LP_EACH(block, blocks)
			uses[block->number] = use_of_run(code, block->first, block->last);
		lp_blocks_find_liveness(&function->blocks, uses);
		function->has_liveness = true;
	}

	struct lp_register_use rest = use_of_run(code, node, own->last);

	return rest.read | (live_at_end(own) & ~rest.overwritten);
}
