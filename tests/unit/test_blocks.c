/* Blocks, dominators, loops and liveness of random code, against their definitions and against random runs. */
#include "unit.h"

#include "internal/dwarf/blocks.h"

enum { ROUNDS = 400, MAX_NODES = 40, BASE = 0x1000, OUTSIDE = 0x9000 };

struct sample {
	struct lp_node nodes[MAX_NODES];
	uint32_t successors[MAX_NODES][2];
	struct lp_graph graph;
	struct lp_blocks blocks;
	struct lp_arena arena;
	uint64_t seed;
};

static void add_edge(struct sample *sample, uint32_t from, uint32_t to)
{
	sample->successors[from][sample->nodes[from].successors.count++] = to;
}

static void make_node(struct sample *sample, uint32_t number)
{
	static const enum lp_flow flows[] = { LP_FLOW_NEXT,   LP_FLOW_NEXT,   LP_FLOW_NEXT,
					      LP_FLOW_CALL,   LP_FLOW_BRANCH, LP_FLOW_BRANCH,
					      LP_FLOW_BRANCH, LP_FLOW_JUMP,   LP_FLOW_RETURN };
	uint32_t count = sample->graph.count, target = next_random(&sample->seed) % (count + 1);
	enum lp_flow flow = number + 1 < count ? flows[next_random(&sample->seed) % LP_COUNT(flows)] : LP_FLOW_RETURN;
	struct lp_node *node = &sample->nodes[number];

	node->instruction = (struct lp_instruction){ .address = BASE + number, .size = 1, .flow = flow };
	node->instruction.is_inert = flow == LP_FLOW_NEXT && next_random(&sample->seed) % 2;
	node->successors.items = sample->successors[number];
	node->is_dead_end = flow == LP_FLOW_CALL && next_random(&sample->seed) % 4 == 0;
	if (flow != LP_FLOW_JUMP && flow != LP_FLOW_RETURN)
		add_edge(sample, number, number + 1);
	if (flow == LP_FLOW_JUMP || flow == LP_FLOW_BRANCH) {
		node->instruction.target = target < count ? BASE + target : OUTSIDE;
		if (target < count) {
			add_edge(sample, number, target);
			sample->nodes[target].is_jumped_to = true;
		}
	}
}

static void for_samples(void (*check)(struct sample *sample))
{
	for (uint64_t round = 0; round < ROUNDS; round++) {
		struct sample sample = { .seed = round };

		sample.graph = (struct lp_graph){ sample.nodes, 1 + round % MAX_NODES, .entry = sample.nodes };
		for (uint32_t number = 0; number < sample.graph.count; number++)
			make_node(&sample, number);
		sample.blocks.graph = &sample.graph;
		lp_blocks_build(&sample.blocks, &sample.arena);
		check(&sample);
		lp_arena_release(&sample.arena);
	}
}

/* Runs the instructions with random branches, and counts the blocks. False if it does not end. */
static bool run(struct sample *sample, unsigned int *counts)
{
	const struct lp_node *node = sample->nodes, *before = NULL;

	for (int step = 0; step < 1000; step++) {
		const struct lp_block *block = lp_block_of(&sample->blocks, node);
		const struct lp_edges *next = &node->successors;

		assert_false(block->is_padding);
		if (node != block->first)
			assert_ptr_equal(node - 1, before);
		else if (before)
			assert_true(LP_CONTAINS(&block->predecessors, lp_block_of(&sample->blocks, before)) &&
				    LP_CONTAINS(&lp_block_of(&sample->blocks, before)->successors, block));
		counts[block->number] += node == block->first;
		if (!next->count || node->is_dead_end ||
		    (node->instruction.target == OUTSIDE && next_random(&sample->seed) % 2)) {
			assert_true(block->is_exit && node == block->last);
			return true;
		}
		before = node;
		node = &sample->nodes[next->items[next_random(&sample->seed) % next->count]];
	}
	return false;
}

static void check_runs(struct sample *sample)
{
	const struct lp_blocks *blocks = &sample->blocks;

	for (int i = 0; i < 8; i++) {
		unsigned int counts[MAX_NODES] = { 0 };

		if (!run(sample, counts))
			continue;
		LP_EACH(a, blocks)
			LP_EACH(b, blocks)
				if (lp_blocks_run_equally_often(blocks, a, b))
					assert_int_equal(counts[a->number], counts[b->number]);
	}
}

static bool is_reached_without(const struct lp_blocks *blocks, enum lp_direction direction,
			       const struct lp_block *block, const struct lp_block *removed)
{
	bool is_reached[MAX_NODES] = { 0 }, is_barrier[MAX_NODES] = { 0 };

	if (removed)
		is_barrier[removed->number] = true;
	LP_EACH(start, blocks)
		if (start != removed && (direction == LP_FORWARD ? start->is_root : start->is_exit)) {
			is_reached[start->number] = true;
			lp_blocks_reach(start, direction, is_barrier, is_reached);
		}
	return block != removed && is_reached[block->number];
}

static void check_dominators(struct sample *sample)
{
	const struct lp_blocks *blocks = &sample->blocks;

	LP_EACH(block, &blocks->order) {
		bool can_end = is_reached_without(blocks, LP_BACKWARD, *block, NULL);

		assert_true(is_reached_without(blocks, LP_FORWARD, *block, NULL));
		LP_EACH(other, blocks) {
			assert_int_equal(lp_block_dominates(other, *block),
					 !is_reached_without(blocks, LP_FORWARD, *block, other));
			assert_int_equal(lp_block_post_dominates(other, *block),
					 other == *block ||
						 (can_end && !is_reached_without(blocks, LP_BACKWARD, *block, other)));
		}
	}
}

/* A block is in a loop just if it is on a cycle, and a cycle within its innermost loop passes the header. */
static void check_loops(struct sample *sample)
{
	const struct lp_blocks *blocks = &sample->blocks;

	LP_EACH(block, blocks) {
		bool after[MAX_NODES] = { 0 }, within[MAX_NODES] = { 0 };

		lp_blocks_reach(block, LP_FORWARD, NULL, after);
		assert_int_equal(after[block->number], block->loop != NULL);
		for (const struct lp_block *header = block->loop; header; header = header->outer_loop)
			assert_true(after[header->number] && header->loop == header);
		if (!block->loop || block->loop == block)
			continue;
		LP_EACH(other, blocks)
			within[other->number] = other == block->loop || !lp_block_is_in_loop(other, block->loop);
		lp_blocks_reach(block, LP_FORWARD, NULL, within);
		assert_false(within[block->number]);
	}
}

static void check_liveness(struct sample *sample)
{
	struct lp_blocks *blocks = &sample->blocks;
	struct lp_register_use uses[MAX_NODES] = { 0 };
	bool overwrites[MAX_NODES], reads[MAX_NODES];

	LP_EACH(block, blocks) {
		struct lp_register_use *use = &uses[block->number];

		use->read = next_random(&sample->seed) % 6 == 0;
		use->overwritten = next_random(&sample->seed) % 3 == 0;
		overwrites[block->number] = use->overwritten;
		reads[block->number] = use->read || (block->last->instruction.target == OUTSIDE && !use->overwritten);
	}
	lp_blocks_find_liveness(blocks, uses);
	LP_EACH(block, &blocks->order) {
		bool is_reached[MAX_NODES] = { 0 }, is_live = reads[(*block)->number];

		if (!overwrites[(*block)->number])
			lp_blocks_reach(*block, LP_FORWARD, overwrites, is_reached);
		LP_EACH(other, blocks)
			is_live |= is_reached[other->number] && reads[other->number];
		assert_int_equal((*block)->live_registers & 1, is_live);
	}
}

static void runs_follow_the_edges_and_keep_equal_blocks_equal(void **state)
{
	for_samples(check_runs);
}

static void a_dominator_is_on_every_path(void **state)
{
	for_samples(check_dominators);
}

static void every_cycle_passes_a_header(void **state)
{
	for_samples(check_loops);
}

static void a_register_is_live_where_a_path_reads_it_first(void **state)
{
	for_samples(check_liveness);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(runs_follow_the_edges_and_keep_equal_blocks_equal),
		cmocka_unit_test(a_dominator_is_on_every_path),
		cmocka_unit_test(every_cycle_passes_a_header),
		cmocka_unit_test(a_register_is_live_where_a_path_reads_it_first),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
