/*
 * A line that is alone in a loop that LLVM unrolled has one row for all the rounds of a pass. But a plain loop does the
 * rounds that are left over, and shows what one round is.
 */
#include "../points/resolver.h"

enum { MAX_LOOP_LENGTH = 512, MAX_ROUNDS = 16 };

/* A loop without branches inside. */
struct loop {
	const struct lp_node *first, *last;
};

static bool goes_on(const struct lp_node *node)
{
	enum lp_flow flow = node->instruction.flow;

	return (flow == LP_FLOW_NEXT || flow == LP_FLOW_CALL) && node->successors.count && !node[1].is_jumped_to;
}

static bool find_loop(const struct lp_graph *graph, const struct lp_node *node, struct loop *loop)
{
	if (!node)
		return false;
	for (loop->last = node; goes_on(loop->last) && loop->last - node < MAX_LOOP_LENGTH;)
		loop->last++;
	for (loop->first = node;
	     loop->first > graph->items && goes_on(loop->first - 1) && node - loop->first < MAX_LOOP_LENGTH;)
		loop->first--;
	return loop->last->instruction.flow == LP_FLOW_BRANCH &&
	       loop->last->instruction.target == loop->first->instruction.address;
}

/* The instructions of a start's loop that are of its kind, and come from its place in the source. */
static void find_likes(const struct lp_graph *graph, const struct lp_statement *start, struct lp_addresses *likes)
{
	const struct lp_node *first = lp_graph_at(graph, start->row->address);
	struct loop loop;

	if (!find_loop(graph, first, &loop))
		return;

	struct lp_place own = lp_place_at(LP_SITE_LINE, start->body, start->row->address);

	for (const struct lp_node *node = first; node < loop.last; node++) {
		if (node->instruction.operation != first->instruction.operation)
			continue;

		struct lp_place place = lp_place_at(LP_SITE_LINE, start->body, node->instruction.address);

		if (place.owner == own.owner && place.position.file == own.position.file &&
		    place.position.line == own.position.line && place.position.column == own.position.column)
			LP_PUSH(likes, node->instruction.address);
	}
}

static bool is_unroll_factor(size_t rounds)
{
	return rounds > 1 && rounds <= MAX_ROUNDS && !(rounds & (rounds - 1));
}

static void add_if_multiple(struct lp_resolver *resolver, struct lp_statement start, const struct lp_addresses *likes,
			    size_t stride, struct lp_statements *starts)
{
	if (!stride || likes->count % stride || !is_unroll_factor(likes->count / stride))
		return;
	for (size_t i = stride; i < likes->count; i += stride) {
		struct lp_row row = *start.row;

		row.address = likes->items[i];
		row.view = 0;
		start.row = lp_arena_copy(&resolver->sites->arena, &row, sizeof(row));
		LP_PUSH(starts, start);
	}
}

static bool is_alone_in_loop(const struct lp_graph *graph, const struct lp_statements *starts, size_t first_start,
			     const struct lp_statement *start)
{
	struct loop loop;

	if (!find_loop(graph, lp_graph_at(graph, start->row->address), &loop))
		return false;
	for (const struct lp_statement *other = &starts->items[first_start]; other < starts->items + starts->count;
	     other++)
		if (other != start && loop.first->instruction.address <= other->row->address &&
		    other->row->address <= loop.last->instruction.address)
			return false;
	return true;
}

void lp_add_strides(struct lp_resolver *resolver, struct lp_statements *starts, size_t first_start)
{
	const struct lp_graph *graph = lp_code_graph(resolver->code, starts->items[first_start].body);
	struct lp_statement pair[2];
	size_t count = 0;

	/* With more loops than two, there is no telling which does the rest of which. */
	for (size_t i = first_start; i < starts->count; i++) {
		if (!is_alone_in_loop(graph, starts, first_start, &starts->items[i]))
			continue;
		if (count == LP_COUNT(pair))
			return;
		pair[count++] = starts->items[i];
	}
	if (count < LP_COUNT(pair) || lp_graph_at(graph, pair[0].row->address)->instruction.operation !=
					      lp_graph_at(graph, pair[1].row->address)->instruction.operation)
		return;

	LP_SCOPED_FREE struct lp_addresses first = { 0 };
	LP_SCOPED_FREE struct lp_addresses second = { 0 };

	find_likes(graph, &pair[0], &first);
	find_likes(graph, &pair[1], &second);
	add_if_multiple(resolver, pair[0], &first, second.count, starts);
	add_if_multiple(resolver, pair[1], &second, first.count, starts);
}
