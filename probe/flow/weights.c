#include "weights.h"

#include "network.h"

/* Whether each block is on a path that the run takes. The caller frees it. */
static bool *find_taken(const struct lp_blocks *blocks)
{
	bool *is_taken = lp_alloc(blocks->count + 1, sizeof(bool));

	LP_EACH(block, blocks)
		if (block == blocks->entry || (block->is_root && blocks->graph->has_unknown_jumps)) {
			is_taken[block->number] = true;
			lp_blocks_reach(block, LP_FORWARD, NULL, is_taken);
		}
	for (size_t i = blocks->order.count; i--;) {
		const struct lp_block *block = blocks->order.items[i];
		bool goes_on = block->is_exit && !lp_block_is_dead_end(block);

		LP_EACH(next, &block->successors)
			goes_on |= is_taken[(*next)->number];
		is_taken[block->number] &= goes_on;
	}
	return is_taken;
}

static void add_edge(struct lp_network *network, const struct lp_block *from, const struct lp_block *to)
{
	const uint64_t ends[] = { from ? from->last->instruction.address : 0, to ? to->first->instruction.address : 0 };

	LP_PUSH(network, { .from = from ? from->number + 1 : LP_OUTSIDE,
			   .to = to ? to->number + 1 : LP_OUTSIDE,
			   .amount = lp_hash(ends, sizeof(ends)) });
}

static void weigh(struct lp_weights *weights, uint64_t calls, struct lp_arena *arena)
{
	const struct lp_blocks *blocks = weights->blocks;
	LP_SCOPED(lp_network) network = { .junction_count = blocks->count + 1 };
	LP_SCOPED_FREE LP_VECTOR(uint64_t *) slots = { 0 }; /* where the amount of each edge goes */
	LP_SCOPED_FREE bool *is_taken = find_taken(blocks);

	weights->of_edges = LP_ARENA_ARRAY(arena, uint64_t *, blocks->count + 1);
	LP_EACH(block, blocks) {
		uint64_t *slot = weights->of_edges[block->number] =
			LP_ARENA_ARRAY(arena, uint64_t, block->predecessors.count + 1);

		if (!is_taken[block->number])
			continue;
		for (size_t i = 0; i < block->predecessors.count; i++)
			if (is_taken[block->predecessors.items[i]->number]) {
				add_edge(&network, block->predecessors.items[i], block);
				LP_PUSH(&slots, slot + i);
			}
		if (block->is_root && block != blocks->entry) {
			add_edge(&network, NULL, block);
			LP_PUSH(&slots, slot + block->predecessors.count);
		}
		if (block->is_exit) {
			add_edge(&network, block, NULL);
			LP_PUSH(&slots, NULL);
		}
	}
	if (blocks->entry && is_taken[blocks->entry->number]) {
		LP_PUSH(&network, { .from = LP_OUTSIDE, .to = blocks->entry->number + 1, .amount = calls });
		LP_PUSH(&slots, weights->of_edges[blocks->entry->number] + blocks->entry->predecessors.count);
	}
	lp_network_balance(&network);
	for (size_t i = 0; i < slots.count; i++)
		if (slots.items[i])
			*slots.items[i] = network.items[i].amount;
}

const struct lp_weights *lp_weights_of(struct lp_resolver *resolver, const struct lp_body *body, uint64_t calls)
{
	const uint64_t key[] = { (uintptr_t)body, calls };
	struct lp_weights *weights;
	bool is_new;

	resolver->weights.value_size = sizeof(*weights);
	weights = lp_map_insert(&resolver->weights, key, sizeof(key), &is_new);
	if (is_new) {
		weights->blocks = lp_code_blocks(resolver->code, body);
		weigh(weights, calls, &resolver->weights.arena);
	}
	return weights;
}

uint64_t lp_block_weight(const struct lp_weights *weights, const struct lp_block *block)
{
	uint64_t sum = 0;

	for (size_t i = 0; block && i <= block->predecessors.count; i++)
		sum += weights->of_edges[block->number][i];
	return sum;
}

uint64_t lp_start_weight(const struct lp_weights *weights, const struct lp_start *start)
{
	const struct lp_block *block = start->edges.block;
	uint64_t sum = 0;

	if (!block)
		return lp_block_weight(weights, lp_block_around(weights->blocks, start->place.address));
	for (size_t i = 0; i < block->predecessors.count; i++)
		if (LP_CONTAINS(&start->edges.predecessors, block->predecessors.items[i]))
			sum += weights->of_edges[block->number][i];
	return sum;
}
