/* A loop through a function's first instruction: the places that tell its rounds from new calls. */
#include "resolver.h"

enum { AFTER_HEAD = 1, BEFORE_HEAD = 2, IN_LOOP = AFTER_HEAD | BEFORE_HEAD };

static void mark_reachable(const struct lp_graph *graph, const struct lp_node *head, uint8_t side, uint8_t *sides)
{
	LP_SCOPED_FREE LP_VECTOR(const struct lp_node *) pending = { 0 };

	LP_PUSH(&pending, head);
	while (pending.count) {
		const struct lp_node *node = pending.items[--pending.count];

		LP_EACH(number, side == AFTER_HEAD ? &node->successors : &node->predecessors)
			if (!(sides[*number] & side)) {
				sides[*number] |= side;
				LP_PUSH(&pending, &graph->items[*number]);
			}
	}
}

/* Control may leave by an exception, or by a conditional tail call, where no probe would see it. */
static bool may_leave_unseen(const struct lp_node *node)
{
	return node->instruction.flow == LP_FLOW_CALL ||
	       (node->instruction.flow == LP_FLOW_BRANCH && node->successors.count < 2);
}

static bool follows_loop(const struct lp_node *node, const uint8_t *sides)
{
	LP_EACH(number, &node->predecessors)
		if (sides[*number] == IN_LOOP)
			return true;
	return false;
}

static bool leads_to(const struct lp_graph *graph, const struct lp_node *node, const struct lp_node *head)
{
	LP_EACH(number, &node->successors)
		if (&graph->items[*number] == head)
			return true;
	return false;
}

static void add_watch(struct lp_resolver *resolver, const struct lp_body *body, const struct lp_node *node,
		      struct lp_sites *sites)
{
	struct lp_place place = lp_place_at(LP_SITE_LINE, body, node->instruction.address);

	resolver->sites = sites;
	lp_add_site(resolver, &place);
}

struct lp_error *lp_resolve_entry_loop(struct lp_target *target, const struct lp_site *entry,
				       struct lp_entry_loop *loop)
{
	bool is_call = entry->kind == LP_SITE_ENTRY && !entry->is_inlined && target->index;
	const struct lp_body *body = is_call ? lp_index_body_at(target->index, entry->function_entry) : NULL;
	const struct lp_resolve_options options = { .reads_nothing = true };
	const struct lp_point point = { 0 };
	LP_SCOPED(lp_resolver) resolver = { 0 };

	if (!body)
		return NULL;
	LP_TRY(lp_resolver_start(&resolver, target, &point, &options, NULL));

	const struct lp_graph *graph = lp_code_graph(resolver.code, body);
	const struct lp_node *head = lp_graph_at(graph, lp_body_entry(&resolver, body, false).address);
	const struct lp_node *probed = lp_graph_at(graph, entry->link_address);

	if (!head || !probed || !head->is_jumped_to)
		return NULL;

	LP_SCOPED_FREE uint8_t *sides = lp_alloc(graph->count, 1);

	mark_reachable(graph, head, AFTER_HEAD, sides);
	mark_reachable(graph, head, BEFORE_HEAD, sides);
	if (sides[probed - graph->items] != IN_LOOP)
		return NULL;
	LP_EACH(node, graph) {
		bool is_in_loop = sides[node - graph->items] == IN_LOOP;

		if (is_in_loop && (may_leave_unseen(node) || (node == probed && leads_to(graph, node, head))))
			return lp_error_new(LP_REFUSED, "the loop's end cannot be watched");
		if (is_in_loop && leads_to(graph, node, head))
			add_watch(&resolver, body, node, &loop->turns);
		else if (!is_in_loop && follows_loop(node, sides))
			add_watch(&resolver, body, node, &loop->ends);
	}
	return LP_TAKE(resolver.refusal);
}

void lp_entry_loop_release(struct lp_entry_loop *loop)
{
	lp_sites_release(&loop->turns);
	lp_sites_release(&loop->ends);
}
