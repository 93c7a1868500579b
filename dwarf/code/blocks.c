/* Basic blocks and the edges between them. */
#include "private.h"

static bool starts_block(const struct lp_graph *graph, const struct lp_node *node)
{
	return node == graph->items || node == graph->entry || node == graph->dispatch || node->is_jumped_to ||
	       node[-1].is_dead_end ||
	       (node[-1].instruction.flow != LP_FLOW_NEXT && node[-1].instruction.flow != LP_FLOW_CALL);
}

const struct lp_block *lp_block_around(const struct lp_blocks *blocks, uint64_t link_address)
{
	size_t begun = LP_COUNT_LEADING(block, blocks, block->first->instruction.address <= link_address);
	const struct lp_instruction *last = begun ? &blocks->items[begun - 1].last->instruction : NULL;

	return last && link_address < last->address + last->size ? &blocks->items[begun - 1] : NULL;
}

static struct lp_block *block_of_node(struct lp_blocks *blocks, uint32_t number)
{
	return &blocks->items[lp_block_of(blocks, &blocks->graph->items[number])->number];
}

static void split(struct lp_blocks *blocks, struct lp_arena *arena)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_block) found = { 0 };

	LP_EACH(node, blocks->graph) {
		if (starts_block(blocks->graph, node))
			LP_PUSH(&found, { .first = node, .number = found.count });
		found.items[found.count - 1].last = node;
	}
	blocks->items = LP_ARENA_ITEMS(arena, &found);
	blocks->count = found.count;
}

static bool does_nothing(const struct lp_block *block)
{
	for (const struct lp_node *node = block->first; node <= block->last; node++)
		if (!node->instruction.is_inert && node->instruction.flow != LP_FLOW_TRAP)
			return false;
	return true;
}

/* Alignment leaves nops between a jump and the next block, which they only seem to lead to. */
static void make_room_for_edges(struct lp_blocks *blocks, struct lp_arena *arena)
{
	LP_SCOPED_FREE uint32_t *arrivals = lp_alloc(blocks->count + 1, sizeof(*arrivals));

	LP_EACH(block, blocks)
		LP_EACH(number, &block->last->successors)
			arrivals[block_of_node(blocks, *number)->number] += !block->last->is_dead_end;
	LP_EACH(block, blocks) {
		block->is_padding = !arrivals[block->number] && block != blocks->entry && does_nothing(block);
		block->successors.items =
			LP_ARENA_ARRAY(arena, const struct lp_block *, block->last->successors.count + 1);
		block->predecessors.items = LP_ARENA_ARRAY(arena, const struct lp_block *, arrivals[block->number] + 1);
	}
}

static void link_successors(struct lp_blocks *blocks, struct lp_block *block)
{
	const struct lp_instruction *last = &block->last->instruction;

	LP_EACH(number, &block->last->successors) {
		struct lp_block *next = block_of_node(blocks, *number);
		struct lp_block_list *before = &next->predecessors;

		if (before->count && before->items[before->count - 1] == block)
			continue;
		before->items[before->count++] = block;
		block->successors.items[block->successors.count++] = next;
	}
	block->is_exit = (last->flow == LP_FLOW_JUMP || last->flow == LP_FLOW_BRANCH) &&
			 !lp_graph_at(blocks->graph, last->target);
}

void lp_blocks_build(struct lp_blocks *blocks, struct lp_arena *arena)
{
	split(blocks, arena);
	blocks->entry = blocks->graph->entry ? lp_block_of(blocks, blocks->graph->entry) : NULL;
	make_room_for_edges(blocks, arena);
	LP_EACH(block, blocks) {
		if (!block->is_padding && !block->last->is_dead_end)
			link_successors(blocks, block);
		block->is_exit |= !block->is_padding && !block->successors.count;
	}
	LP_EACH(block, blocks)
		block->is_root = block == blocks->entry || (!block->is_padding && !block->predecessors.count);
	lp_blocks_find_structure(blocks, arena);
}

const struct lp_blocks *lp_code_blocks(struct lp_code *code, const struct lp_body *body)
{
	struct lp_function_code *function = lp_code_of(code, body);

	if (!function->blocks.graph) {
		LP_EACH(node, &function->graph)
			node->is_dead_end = lp_code_is_dead_end(code, &function->graph, node);
		function->blocks = (struct lp_blocks){ .code = code, .body = body, .graph = &function->graph };
		lp_blocks_build(&function->blocks, &code->arena);
	}
	return &function->blocks;
}

void lp_blocks_reach(const struct lp_block *from, enum lp_direction direction, const bool *is_barrier, bool *is_reached)
{
	LP_SCOPED_FREE LP_VECTOR(const struct lp_block *) pending = { 0 };

	LP_PUSH(&pending, from);
	while (pending.count) {
		const struct lp_block_list *neighbours = lp_block_neighbours(pending.items[--pending.count], direction);

		LP_EACH(next, neighbours) {
			uint32_t number = (*next)->number;

			if (!is_reached[number] && !(is_barrier && is_barrier[number]))
				LP_PUSH(&pending, *next);
			is_reached[number] = true;
		}
	}
}

static bool can_repeat_without(const struct lp_blocks *blocks, const struct lp_block *block,
			       const struct lp_block *other)
{
	if (!block->loop)
		return false;

	LP_SCOPED_FREE bool *is_reached = lp_alloc(blocks->count, sizeof(bool));

	is_reached[other->number] = true;
	lp_blocks_reach(block, LP_FORWARD, NULL, is_reached);
	return is_reached[block->number];
}

bool lp_blocks_run_equally_often(const struct lp_blocks *blocks, const struct lp_block *a, const struct lp_block *b)
{
	bool are_paired = (lp_block_dominates(a, b) && lp_block_post_dominates(b, a)) ||
			  (lp_block_dominates(b, a) && lp_block_post_dominates(a, b));

	return a == b || (are_paired && !can_repeat_without(blocks, a, b) && !can_repeat_without(blocks, b, a));
}
