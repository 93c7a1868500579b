/* Basic blocks and the edges between them. */
#include "private.h"

static bool is_direct_transfer(enum lp_flow flow)
{
	return flow == LP_FLOW_JUMP || flow == LP_FLOW_BRANCH;
}

static bool starts_block(const struct lp_graph *graph, size_t number, const bool *is_dead_end)
{
	const struct lp_node *node = &graph->items[number];

	if (!number || node == graph->entry || node->predecessors.count != 1 ||
	    node->predecessors.items[0] != number - 1 || is_dead_end[number - 1])
		return true;
	return node[-1].instruction.flow != LP_FLOW_NEXT && node[-1].instruction.flow != LP_FLOW_CALL;
}

static int address_to_block(const void *key, const void *item)
{
	const struct lp_block *block = item;
	const struct lp_instruction *last = &block->last->instruction;
	uint64_t address = *(const uint64_t *)key;

	return address < block->first->instruction.address ? -1 : address >= last->address + last->size;
}

const struct lp_block *lp_block_around(const struct lp_blocks *blocks, uint64_t link_address)
{
	return bsearch(&link_address, blocks->items, blocks->count, sizeof(*blocks->items), address_to_block);
}

/* Alignment leaves nops between a jump and the next block, which they only seem to lead to. */
static bool is_padding(const struct lp_graph *graph, const struct lp_block *block, const bool *is_dead_end)
{
	LP_EACH(number, &block->first->predecessors)
		if (!is_dead_end[*number])
			return false;
	for (const struct lp_node *node = block->first; node <= block->last; node++)
		if (!node->instruction.is_inert && node->instruction.flow != LP_FLOW_TRAP)
			return false;
	return block->first != graph->entry;
}

static void split(struct lp_blocks *blocks, const bool *is_dead_end, struct lp_arena *arena)
{
	const struct lp_graph *graph = blocks->graph;
	size_t count = 0;

	for (size_t i = 0; i < graph->count; i++)
		count += starts_block(graph, i, is_dead_end);
	blocks->items = LP_ARENA_ARRAY(arena, struct lp_block, count + 1);
	for (size_t i = 0; i < graph->count; i++) {
		if (starts_block(graph, i, is_dead_end)) {
			blocks->items[blocks->count] =
				(struct lp_block){ .first = &graph->items[i], .number = blocks->count };
			blocks->count++;
		}
		blocks->items[blocks->count - 1].last = &graph->items[i];
	}
	LP_EACH(block, blocks) {
		block->is_padding = is_padding(graph, block, is_dead_end);
		block->successors.items =
			LP_ARENA_ARRAY(arena, const struct lp_block *, block->last->successors.count + 1);
		block->predecessors.items =
			LP_ARENA_ARRAY(arena, const struct lp_block *, block->first->predecessors.count + 1);
	}
}

static void link_successors(struct lp_blocks *blocks, struct lp_block *block)
{
	const struct lp_node *last = block->last;

	LP_EACH(number, &last->successors) {
		struct lp_block *next = &blocks->items[lp_block_of(blocks, &blocks->graph->items[*number])->number];
		struct lp_block_list *before = &next->predecessors;

		if (before->count && before->items[before->count - 1] == block)
			continue;
		before->items[before->count++] = block;
		block->successors.items[block->successors.count++] = next;
	}
	block->is_exit =
		is_direct_transfer(last->instruction.flow) && !lp_graph_at(blocks->graph, last->instruction.target);
}

void lp_blocks_build(struct lp_blocks *blocks, const struct lp_graph *graph, const bool *is_dead_end,
		     struct lp_arena *arena)
{
	*blocks = (struct lp_blocks){ .graph = graph };
	split(blocks, is_dead_end, arena);
	blocks->entry = graph->entry ? lp_block_of(blocks, graph->entry) : NULL;
	LP_EACH(block, blocks) {
		if (!block->is_padding && !is_dead_end[block->last - graph->items])
			link_successors(blocks, block);
		block->is_exit |= !block->is_padding && !block->successors.count;
	}
	LP_EACH(block, blocks)
		block->is_root = block == blocks->entry || (!block->is_padding && !block->predecessors.count);
	lp_blocks_find_structure(blocks, arena);
}

const struct lp_blocks *lp_code_blocks(struct lp_code *code, const struct lp_body *body)
{
	bool is_new;
	struct lp_blocks *blocks = lp_map_insert(&code->blocks, &body, sizeof(body), &is_new);

	if (is_new) {
		const struct lp_graph *graph = lp_code_graph(code, body);
		LP_SCOPED_FREE bool *is_dead_end = lp_alloc(graph->count + 1, sizeof(bool));

		LP_EACH(node, graph)
			is_dead_end[node - graph->items] = lp_code_is_dead_end(code, node);
		lp_blocks_build(blocks, graph, is_dead_end, &code->arena);
	}
	return blocks;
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
