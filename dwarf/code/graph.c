/* The control flow of a function, instruction by instruction. */
#include "private.h"

enum { MAX_INSTRUCTIONS = 1 << 22, MAX_EDGES = 1 << 24 };

struct graph_builder {
	struct lp_code *code;
	struct lp_graph *graph;
	LP_VECTOR(uint32_t) successors; /* of the node in hand */
	size_t jump_count;
};

static void decode_body(struct lp_code *code, const struct lp_body *body, struct lp_graph *graph)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_extent) extents = { 0 };
	LP_SCOPED_FREE LP_VECTOR(struct lp_node) nodes = { 0 };
	struct lp_instruction instruction;
	uint64_t address = 0;

	LP_APPEND(&extents, &body->extents);
	LP_SORT_BY(extent, &extents, extent->from);
	LP_EACH(extent, &extents)
		for (address = LP_MAX(address, extent->from); address < extent->to && nodes.count < MAX_INSTRUCTIONS &&
							      lp_code_decode(code, address, &instruction);
		     address += instruction.size)
			LP_PUSH(&nodes, { instruction,
					  .leads_outside = instruction.target &&
							   !lp_extents_contain(body->extents, instruction.target) });
	graph->items = LP_ARENA_ITEMS(&code->arena, &nodes);
	graph->count = nodes.count;
	graph->entry = lp_graph_at(graph, body->entry);
}

static bool add_jump(struct graph_builder *builder, uint64_t target)
{
	struct lp_graph *graph = builder->graph;
	const struct lp_node *to = lp_graph_at(graph, target);

	if (!to || builder->jump_count++ >= MAX_EDGES)
		return false;
	graph->items[to - graph->items].is_jumped_to = true;
	LP_PUSH(&builder->successors, to - graph->items);
	return true;
}

static void give_successors(struct graph_builder *builder, struct lp_node *node)
{
	node->successors = (struct lp_edges){ LP_ARENA_ITEMS(&builder->code->arena, &builder->successors),
					      builder->successors.count };
	builder->successors.count = 0;
}

/* Where the next table starts, since nothing else says how long one is. */
static uint64_t next_reference(const struct lp_graph *graph, uint64_t table)
{
	uint64_t next = UINT64_MAX;

	LP_EACH(node, graph)
		if (node->instruction.reference > table)
			next = LP_MIN(next, node->instruction.reference);
	return next;
}

/* clang gives a case that cannot happen the address where the function ends. */
static bool add_case(struct graph_builder *builder, uint64_t target)
{
	return add_jump(builder, target) ||
	       (lp_graph_around(builder->graph, target - 1) && !lp_graph_around(builder->graph, target));
}

/* A switch's table holds offsets from itself, or else addresses, as that of a computed goto does. */
static bool add_table(struct graph_builder *builder, uint64_t table)
{
	struct lp_cursor offsets = { .rest = lp_binary_bytes_at(builder->code->binary, table) };
	const struct lp_section *section = lp_binary_section_at(builder->code->binary, table);
	size_t count = 0;

	if (!offsets.rest.size || section->is_code)
		return false;
	offsets.rest.size = LP_MIN(offsets.rest.size, next_reference(builder->graph, table) - table);

	struct lp_cursor addresses = offsets;

	while (offsets.rest.size && add_case(builder, table + (int32_t)lp_read_u32(&offsets)))
		count++;
	if (count)
		return true;
	for (uint64_t target; (target = lp_read_u64(&addresses)) != builder->graph->entry->instruction.address &&
			      add_case(builder, target);)
		count++;
	return count;
}

/* The table's address is taken by the jump itself, or shortly before it. */
static bool add_near_table(struct graph_builder *builder, const struct lp_node *jump)
{
	enum { MAX_DISTANCE = 12 };

	for (const struct lp_node *node = jump; jump - node < MAX_DISTANCE; node--) {
		if (node != jump && node->instruction.flow != LP_FLOW_NEXT && node->instruction.flow != LP_FLOW_BRANCH)
			return false;
		if (node->instruction.reference && add_table(builder, node->instruction.reference))
			return true;
		if (node == builder->graph->items)
			break;
	}
	return false;
}

/* In a loop the address is taken once, far ahead of the jump, so any table of the function may be the one. */
static bool add_any_table(struct graph_builder *builder)
{
	LP_SCOPED(lp_map) tried = { 0 };
	bool found = false;

	LP_EACH(node, builder->graph) {
		uint64_t table = node->instruction.loads_reference ? 0 : node->instruction.reference;

		found |= table && lp_map_add(&tried, &table, sizeof(table)) && add_table(builder, table);
	}
	return found;
}

/*
 * Any byte reads as a case, so a table that no test bounds ends with the last entry that leads to code which nothing
 * else leads to. Entries after that count while they lead to where a block starts anyway.
 */
static size_t count_cases(struct graph_builder *builder, const struct lp_jump_table *table)
{
	const struct lp_graph *graph = builder->graph;
	size_t most = table->count ?: (next_reference(graph, table->address) - table->address) / table->entry_size;
	LP_SCOPED(lp_map) seen = { 0 };
	const struct lp_node *node;
	size_t count = 0;

	for (size_t i = 0; i < most && (node = lp_switch_case(builder->code, graph, table, i)); i++) {
		bool is_orphan = !node->is_jumped_to && !lp_is_fallen_into(graph, node) && node != graph->entry &&
				 node[-(node > graph->items)].instruction.flow != LP_FLOW_CALL;

		if (table->count || table->entry_size > sizeof(uint16_t) ||
		    (is_orphan && lp_map_add(&seen, &node, sizeof(node))) ||
		    (count == i && (node->is_jumped_to || !lp_is_fallen_into(graph, node))))
			count = i + 1;
	}
	return count;
}

static bool add_followed_table(struct graph_builder *builder, const struct lp_jump_table *table)
{
	size_t count = table ? count_cases(builder, table) : 0;

	for (size_t i = 0; i < count; i++)
		add_jump(builder, lp_switch_case(builder->code, builder->graph, table, i)->instruction.address);
	return count;
}

static void find_direct_edges(struct graph_builder *builder)
{
	struct lp_graph *graph = builder->graph;

	LP_EACH(node, graph) {
		if (lp_node_after(graph, node))
			LP_PUSH(&builder->successors, node + 1 - graph->items);
		if (node->instruction.flow == LP_FLOW_JUMP || node->instruction.flow == LP_FLOW_BRANCH)
			add_jump(builder, node->instruction.target);
		give_successors(builder, node);
	}
}

static void find_indirect_edges(struct graph_builder *builder, struct lp_node *jump)
{
	struct lp_graph *graph = builder->graph;

	if (add_followed_table(builder, jump->table) || add_near_table(builder, jump) || jump->instruction.reference)
		return;
	/* An interpreter has hundreds of such jumps, which can all go to the same places. */
	if (graph->dispatch)
		LP_PUSH(&builder->successors, graph->dispatch - graph->items);
	else if (!graph->has_unknown_jumps && add_any_table(builder))
		graph->dispatch = jump;
	else
		graph->has_unknown_jumps = true;
}

static void find_edges(struct lp_code *code, struct lp_graph *graph)
{
	struct graph_builder builder = { .code = code, .graph = graph };

	find_direct_edges(&builder);
	if (code->arch->follow)
		lp_graph_follow(code, graph);
	LP_EACH(node, graph)
		if (node->instruction.flow == LP_FLOW_INDIRECT_JUMP) {
			find_indirect_edges(&builder, node);
			give_successors(&builder, node);
		}
	LP_RELEASE(&builder.successors);
}

struct lp_function_code *lp_code_of(struct lp_code *code, const struct lp_body *body)
{
	bool is_new;
	struct lp_function_code *function = lp_map_insert(&code->functions, &body, sizeof(body), &is_new);
	struct lp_graph *graph = &function->graph;

	if (!is_new)
		return function;
	decode_body(code, body, graph);
	if (graph->entry)
		find_edges(code, graph);
	LP_EACH(node, graph)
		node->is_jumped_to |= node != graph->entry &&
				      (node == graph->items || !graph->entry || !lp_node_after(graph, node - 1));
	return function;
}

const struct lp_graph *lp_code_graph(struct lp_code *code, const struct lp_body *body)
{
	return &lp_code_of(code, body)->graph;
}
