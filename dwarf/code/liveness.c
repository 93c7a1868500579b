/* Whether what a register holds still matters. */
#include "private.h"

enum { MAX_STEPS = 300 };

struct lp_register_use lp_code_register_use(struct lp_code *code, const struct lp_node *node)
{
	const struct lp_instruction *instruction = &node->instruction;

	return lp_decode_register_use(code->decoder, lp_binary_bytes_at(code->binary, instruction->address),
				      instruction);
}

static bool may_jump_out(const struct lp_node *node)
{
	enum lp_flow flow = node->instruction.flow;

	return flow == LP_FLOW_INDIRECT_JUMP || (flow == LP_FLOW_JUMP && !node->successors.count) ||
	       (flow == LP_FLOW_BRANCH && node->successors.count < 2);
}

bool lp_code_may_read(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node,
		      uint32_t registers)
{
	LP_SCOPED_FREE struct lp_node_numbers pending = { 0 };
	LP_SCOPED(lp_map) seen = { 0 };
	bool is_new;

	LP_PUSH(&pending, node - graph->items);
	while (pending.count && seen.values.count < MAX_STEPS) {
		uint32_t number = pending.items[--pending.count];

		lp_map_insert(&seen, &number, sizeof(number), &is_new);
		if (!is_new)
			continue;
		node = &graph->items[number];

		struct lp_register_use use = lp_code_register_use(code, node);

		if ((use.read & registers) || may_jump_out(node))
			return true;
		if ((registers & ~use.overwritten) && !lp_code_is_dead_end(code, node))
			LP_EACH(next, &node->successors)
				LP_PUSH(&pending, *next);
	}
	return pending.count;
}
