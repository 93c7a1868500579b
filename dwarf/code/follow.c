/*
 * Carries what registers hold along a function's paths, each instruction by the first path that gets to it. What a
 * compiler makes of several instructions, as an address or a switch's table, is the same on every path.
 */
#include "private.h"

enum { MAX_CASES = 4096, MAX_PENDING = 1 << 14 };

struct path {
	const struct lp_node *node;
	struct lp_known_registers known;
};

struct follower {
	struct lp_code *code;
	struct lp_graph *graph;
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

static struct lp_followed step(struct lp_code *code, struct lp_node *node, struct lp_known_registers *known,
			       bool is_taken)
{
	struct lp_followed followed = { &node->instruction, .is_taken = is_taken };

	code->arch->follow(lp_binary_bytes_at(code->binary, node->instruction.address), known, &followed);
	return followed;
}

static void arrive(const struct lp_arch *arch, struct lp_node *node, struct lp_known_registers *known)
{
	const struct lp_known *stack = &known->registers[arch->stack_pointer];

	node->has_frame_size = stack->kind == LP_KNOWN_IN_FRAME;
	node->frame_size = -(uint32_t)stack->number;
	/* Another path may bring another function to call. */
	for (size_t i = 0; node->is_jumped_to && i < LP_MAX_REGISTERS; i++)
		if (known->registers[i].kind == LP_KNOWN_LOADED)
			known->registers[i].kind = LP_KNOWN_NOTHING;
}

static const struct lp_node *next_on_path(struct follower *follower, const struct lp_node *node)
{
	const struct lp_instruction *instruction = &node->instruction;
	const struct lp_node *next = lp_node_after(follower->graph, node);

	if (instruction->flow == LP_FLOW_JUMP)
		return lp_graph_at(follower->graph, instruction->target);
	/* The call may not come back, and then what is jumped to has other registers. */
	if (next && instruction->flow == LP_FLOW_CALL && next->is_jumped_to &&
	    lp_code_never_returns(follower->code, instruction))
		return NULL;
	return next;
}

static void follow_path(struct follower *follower, struct path path)
{
	struct lp_code *code = follower->code;
	struct lp_node *nodes = follower->graph->items;

	for (; path.node && !follower->is_followed[path.node - nodes]; path.node = next_on_path(follower, path.node)) {
		struct lp_node *node = &nodes[path.node - nodes];

		follower->is_followed[node - nodes] = true;
		arrive(code->arch, node, &path.known);
		if (node->instruction.flow == LP_FLOW_BRANCH && follower->branches.count < MAX_PENDING) {
			struct path *taken = LP_PUSH(&follower->branches, path);

			step(code, node, &taken->known, true);
			taken->node = lp_graph_at(follower->graph, node->instruction.target);
		}

		struct lp_followed followed = step(code, node, &path.known, false);

		if (followed.is_use_refined)
			node->use = lp_arena_copy(&code->arena, &followed.use, sizeof(followed.use));
		if (followed.table.entry_size && follower->dispatches.count < MAX_PENDING) {
			node->table = lp_arena_copy(&code->arena, &followed.table, sizeof(followed.table));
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

void lp_graph_follow(struct lp_code *code, struct lp_graph *graph)
{
	LP_SCOPED_FREE bool *is_followed = lp_alloc(graph->count, sizeof(bool));
	struct follower follower = { code, graph, .is_followed = is_followed };
	struct path start = { .node = graph->entry };

	start.known.registers[code->arch->stack_pointer].kind = LP_KNOWN_IN_FRAME;
	follow_from(&follower, start);
	for (size_t done = 0, rest = 0; done < follower.dispatches.count || rest < graph->count;) {
		/* Landing pads, and whatever else no known path leads to. */
		if (done == follower.dispatches.count) {
			if (!is_followed[rest++] && !graph->items[rest - 1].instruction.is_inert)
				follow_from(&follower, (struct path){ .node = &graph->items[rest - 1] });
			continue;
		}

		struct path path = follower.dispatches.items[done++];
		const struct lp_jump_table *table = path.node->table;

		for (size_t i = 0; (path.node = lp_switch_case(code, graph, table, i)); i++)
			if (table->count || !lp_is_fallen_into(graph, path.node))
				follow_from(&follower, path);
	}
	LP_RELEASE(&follower.branches);
	LP_RELEASE(&follower.dispatches);
}
