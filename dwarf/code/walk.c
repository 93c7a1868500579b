/* Following the paths that lead to an instruction, or away from it. */
#include "internal/dwarf/blocks.h"

const struct lp_node *lp_blocks_walk(const struct lp_blocks *blocks, const struct lp_node *node,
				     enum lp_direction direction, struct lp_instruction_walk *walk)
{
	LP_SCOPED_FREE bool *is_seen = lp_alloc(blocks->count, sizeof(bool));
	LP_SCOPED_FREE LP_VECTOR(const struct lp_block *) pending = { 0 };
	bool is_forward = direction == LP_FORWARD;

	LP_PUSH(&pending, lp_block_of(blocks, node));
	for (size_t i = 0; i < pending.count; i++) {
		const struct lp_block *block = pending.items[i];
		const struct lp_node *from = !i && is_forward ? node : block->first,
				     *to = !i && !is_forward ? node : block->last + 1;
		enum lp_walk_step step = LP_WALK_ON;

		while (from < to && step == LP_WALK_ON) {
			const struct lp_node *next = is_forward ? from++ : --to;

			step = walk->visit(walk, next);
			if (step == LP_WALK_FOUND)
				return next;
		}
		if (step == LP_WALK_END_PATH)
			continue;
		walk->met_unknown_path |=
			is_forward ? block->last->instruction.flow == LP_FLOW_INDIRECT_JUMP && !block->successors.count
				   : block->is_root && block != blocks->entry;
		LP_EACH(neighbour, lp_block_neighbours(block, direction)) {
			if (!is_seen[(*neighbour)->number])
				LP_PUSH(&pending, *neighbour);
			is_seen[(*neighbour)->number] = true;
		}
	}
	return NULL;
}
