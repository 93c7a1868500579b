/* Sites that control also passes when no hit is due, and the places around them that tell which it is. */
#include "../points/resolver.h"
#include "internal/dwarf/blocks.h"

static bool find_entry_loop(struct lp_resolver *resolver, const struct lp_site *site, struct lp_crossing *crossing)
{
	const struct lp_graph *graph = crossing->graph;
	const struct lp_node *probed = lp_graph_at(graph, site->link_address);

	crossing->node = lp_graph_at(graph, lp_body_entry(resolver, crossing->body, false).address);
	if (!crossing->node || !probed || !crossing->node->is_jumped_to)
		return false;
	crossing->is_in_loop = lp_graph_loop_through(graph, crossing->node, &(struct lp_node_numbers){ 0 });
	return crossing->is_in_loop[probed - graph->items];
}

bool lp_find_crossing(struct lp_resolver *resolver, const struct lp_site *site, struct lp_crossing *crossing)
{
	if (!site->join.own_count && (site->kind != LP_SITE_ENTRY || site->is_inlined))
		return false;
	*crossing = (struct lp_crossing){ .body = lp_index_body_at(resolver->index, site->function_entry),
					  .join = &site->join };
	if (!crossing->body)
		return false;
	crossing->graph = lp_code_graph(resolver->code, crossing->body);
	if (!site->join.own_count)
		return find_entry_loop(resolver, site, crossing);
	crossing->node = lp_graph_at(crossing->graph, site->join.link_address);
	return crossing->node;
}

bool lp_crossing_is_stray(const struct lp_crossing *crossing, uint32_t approach)
{
	if (crossing->is_in_loop)
		return crossing->is_in_loop[approach];
	for (size_t i = 0; i < crossing->join->own_count; i++)
		if (crossing->join->own_approaches[i] == crossing->graph->items[approach].instruction.address)
			return false;
	return true;
}

void lp_crossing_release(struct lp_crossing *crossing)
{
	free(crossing->is_in_loop);
}

/* Control may leave by an exception, or by a conditional tail call, where no probe would see it. */
static bool may_leave_unseen(const struct lp_node *node)
{
	return node->instruction.flow == LP_FLOW_CALL ||
	       (node->instruction.flow == LP_FLOW_BRANCH && node->successors.count < 2);
}

static bool follows_loop(const struct lp_node *node, const bool *is_in_loop)
{
	LP_EACH(number, &node->predecessors)
		if (is_in_loop[*number])
			return true;
	return false;
}

/* Where a block has no room for a watch, those before or after it do: a later watch on the way overrules theirs. */
static void add_watch(struct lp_resolver *resolver, const struct lp_crossing *crossing, const struct lp_node *node,
		      enum lp_direction direction, struct lp_sites *sites)
{
	const struct lp_node *stand_in = lp_counting_stand_in(resolver->code, crossing->graph, node);
	const struct lp_block *block = lp_block_of(lp_code_blocks(resolver->code, crossing->body), node);
	const struct lp_block_list *around = lp_block_neighbours(block, direction);
	LP_SCOPED_FREE LP_VECTOR(const struct lp_node *) watched = { 0 };

	if (stand_in || (!block->is_padding && (block->is_root || !around->count)))
		LP_PUSH(&watched, stand_in ?: node);
	else
		LP_EACH(other, around)
			LP_PUSH(&watched, direction == LP_FORWARD ? (*other)->first : (*other)->last);
	resolver->sites = sites;
	LP_EACH(it, &watched) {
		struct lp_place place = lp_place_at(LP_SITE_LINE, crossing->body, (*it)->instruction.address);

		place.stays_in_block = true;
		lp_add_site(resolver, &place);
	}
}

static bool is_contradictory(const struct lp_guard *guard)
{
	LP_EACH(stray, &guard->strays)
		LP_EACH(lift, &guard->lifts)
			if (stray->link_address == lift->link_address)
				return true;
	return false;
}

/* A call comes from outside, where there is nothing to watch. So the guard is lifted wherever the loop ends. */
static struct lp_error *watch_loop_ends(struct lp_resolver *resolver, const struct lp_crossing *loop,
					struct lp_guard *guard)
{
	LP_EACH(node, loop->graph) {
		bool is_in_loop = loop->is_in_loop[node - loop->graph->items];

		if (is_in_loop && may_leave_unseen(node))
			return lp_error_new(LP_REFUSED, "the loop's end cannot be watched");
		if (!is_in_loop && follows_loop(node, loop->is_in_loop))
			add_watch(resolver, loop, node, LP_FORWARD, &guard->lifts);
	}
	return NULL;
}

struct lp_error *lp_resolve_guard(struct lp_target *target, const struct lp_site *site, struct lp_guard *guard)
{
	const struct lp_resolve_options options = { .reads_nothing = true };
	const struct lp_point point = { 0 };
	LP_SCOPED(lp_resolver) resolver = { 0 };
	LP_SCOPED(lp_crossing) crossing = { 0 };

	if (!target->index)
		return NULL;
	LP_TRY(lp_resolver_start(&resolver, target, &point, &options, NULL));
	if (!lp_find_crossing(&resolver, site, &crossing))
		return NULL;
	LP_EACH(number, &crossing.node->predecessors) {
		if (lp_crossing_is_stray(&crossing, *number))
			add_watch(&resolver, &crossing, &crossing.graph->items[*number], LP_BACKWARD, &guard->strays);
		else if (!crossing.is_in_loop)
			add_watch(&resolver, &crossing, &crossing.graph->items[*number], LP_BACKWARD, &guard->lifts);
	}
	if (crossing.is_in_loop)
		LP_TRY(watch_loop_ends(&resolver, &crossing, guard));
	if (is_contradictory(guard))
		return lp_error_new(LP_REFUSED, "the paths to the site cannot be told apart");
	return LP_TAKE(resolver.refusal);
}

void lp_guard_release(struct lp_guard *guard)
{
	lp_sites_release(&guard->strays);
	lp_sites_release(&guard->lifts);
}
