/*
 * Carries what registers hold along a function's paths, each instruction by the first path that gets to it. What a
 * compiler makes of several instructions, as an address or a switch's table, is the same on every path.
 */
#include "private.h"

enum { MAX_CASES = 4096, MAX_PENDING = 1 << 14 };

struct path {
	struct lp_node *node;
	struct lp_known_registers known;
};

struct follower {
	struct lp_code *code;
	struct lp_graph *graph;
	struct lp_switches *switches;
	bool *is_followed;
	LP_VECTOR(struct path) branches, dispatches;
};

const struct lp_node *lp_switch_case(struct lp_code *code, const struct lp_graph *graph,
				     const struct lp_jump_table *table, size_t index)
{
	uint64_t address = table->address + index * table->entry_size, entry = 0;
	struct lp_bytes bytes = lp_binary_bytes_at(code->binary, address);
	unsigned int unused_bits = 64 - 8 * table->entry_size;

	if (index >= (table->count ?: MAX_CASES) || bytes.size < table->entry_size)
		return NULL;
	if (table->entry_size == sizeof(uint64_t))
		return lp_graph_at(graph, lp_binary_pointer_at(code->binary, address));
	memcpy(&entry, bytes.data, table->entry_size);
	if (table->is_signed)
		entry = (uint64_t)((int64_t)(entry << unused_bits) >> unused_bits);
	return lp_graph_at(graph, table->base + (entry << table->shift));
}

static struct lp_followed step(struct follower *follower, struct path *path, bool is_taken)
{
	struct lp_followed followed = { &path->node->instruction, .is_taken = is_taken };

	lp_decoder_follow(follower->code->decoder,
			  lp_binary_bytes_at(follower->code->binary, followed.instruction->address), &path->known,
			  &followed);
	return followed;
}

static struct lp_node *unfollowed(const struct follower *follower, const struct lp_node *node)
{
	return node && !follower->is_followed[node - follower->graph->items] ? (struct lp_node *)node : NULL;
}

static void arrive(struct follower *follower, struct path *path)
{
	struct lp_node *node = path->node;
	const struct lp_known *stack = &path->known.registers[lp_binary_arch(follower->code->binary)->stack_pointer];

	follower->is_followed[node - follower->graph->items] = true;
	node->has_frame_size = stack->kind == LP_KNOWN_IN_FRAME;
	node->frame_size = -(uint32_t)stack->number;
	/* Another path may bring another function to call. */
	for (size_t i = 0; node->is_jumped_to && i < LP_MAX_REGISTERS; i++)
		if (path->known.registers[i].kind == LP_KNOWN_LOADED)
			path->known.registers[i].kind = LP_KNOWN_NOTHING;
}

static const struct lp_node *next_on_path(struct follower *follower, const struct lp_node *node)
{
	const struct lp_instruction *instruction = &node->instruction;

	if (instruction->flow == LP_FLOW_JUMP)
		return lp_graph_at(follower->graph, instruction->target);
	if (instruction->flow != LP_FLOW_NEXT && instruction->flow != LP_FLOW_BRANCH &&
	    instruction->flow != LP_FLOW_CALL)
		return NULL;
	/* The call may not come back, and then what is jumped to has other registers. */
	node = lp_graph_at(follower->graph, instruction->address + instruction->size);
	return node && instruction->flow == LP_FLOW_CALL && node->is_jumped_to &&
			       lp_code_never_returns(follower->code, instruction)
		       ? NULL
		       : node;
}

static void follow_path(struct follower *follower, struct path path)
{
	for (; (path.node = unfollowed(follower, path.node));
	     path.node = (struct lp_node *)next_on_path(follower, path.node)) {
		struct lp_node *node = path.node;

		arrive(follower, &path);
		if (node->instruction.flow == LP_FLOW_BRANCH && follower->branches.count < MAX_PENDING) {
			struct path *taken = LP_PUSH(&follower->branches, path);

			step(follower, taken, true);
			taken->node = (struct lp_node *)lp_graph_at(follower->graph, node->instruction.target);
		}

		struct lp_followed followed = step(follower, &path, false);

		if (followed.is_use_refined)
			node->use = lp_arena_copy(&follower->code->arena, &followed.use, sizeof(followed.use));
		if (followed.table.entry_size && follower->dispatches.count < MAX_PENDING) {
			LP_PUSH(follower->switches, { node, followed.table });
			LP_PUSH(&follower->dispatches, path);
		}
	}
}

static void follow_from(struct follower *follower, struct path path)
{
	follow_path(follower, path);
	while (follower->branches.count)
		follow_path(follower, follower->branches.items[--follower->branches.count]);
}

void lp_graph_follow(struct lp_code *code, struct lp_graph *graph, struct lp_switches *switches)
{
	LP_SCOPED_FREE bool *is_followed = lp_alloc(graph->count, sizeof(bool));
	struct follower follower = { code, graph, switches, .is_followed = is_followed };
	struct path start = { .node = (struct lp_node *)graph->entry };

	start.known.registers[lp_binary_arch(code->binary)->stack_pointer].kind = LP_KNOWN_IN_FRAME;
	follow_from(&follower, start);
	for (size_t done = 0, rest = 0; done < switches->count || rest < graph->count;) {
		/* Landing pads, and whatever else no known path leads to. */
		if (done == switches->count) {
			if (!is_followed[rest++] && !graph->items[rest - 1].instruction.is_inert)
				follow_from(&follower, (struct path){ .node = &graph->items[rest - 1] });
			continue;
		}

		struct lp_jump_table table = switches->items[done].table;
		struct path path = follower.dispatches.items[done++];

		for (size_t i = 0; (path.node = (struct lp_node *)lp_switch_case(code, graph, &table, i)); i++)
			if (table.count || !lp_is_fallen_into(graph, path.node))
				follow_from(&follower, path);
	}
	LP_RELEASE(&follower.branches);
	LP_RELEASE(&follower.dispatches);
}
