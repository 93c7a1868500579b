/* Sites that control also passes when no hit is due, and the places around them that tell which it is. */
#include "placing.h"

bool lp_find_guarded_block(struct lp_resolver *resolver, const struct lp_site *site, struct lp_guarded_block *guarded)
{
	const struct lp_join *join = site->join.own_count ? &site->join : NULL;
	bool may_need_one = join || (site->kind == LP_SITE_ENTRY && !site->is_inlined);
	const struct lp_body *body = may_need_one ? lp_index_body_at(resolver->index, site->function_entry) : NULL;

	if (!body)
		return false;

	uint64_t address = join ? join->link_address : lp_body_entry(resolver, body, false).address;
	const struct lp_node *node = lp_graph_at(lp_code_graph(resolver->code, body), address);

	if (!node || (!join && !node->is_jumped_to))
		return false;

	const struct lp_blocks *blocks = lp_code_blocks(resolver->code, body);
	const struct lp_block *probed = lp_block_around(blocks, site->link_address);

	*guarded = (struct lp_guarded_block){ blocks, lp_block_of(blocks, node), join };
	return join || (probed && lp_block_is_in_loop(probed, guarded->block));
}

bool lp_is_hit_due_from(const struct lp_guarded_block *guarded, const struct lp_block *predecessor)
{
	if (!guarded->join)
		return !lp_block_is_in_loop(predecessor, guarded->block);
	for (size_t i = 0; i < guarded->join->own_count; i++)
		if (guarded->join->own_approaches[i] == predecessor->last->instruction.address)
			return true;
	return false;
}

/* Control may leave by an exception, or by a conditional tail call, where no probe would see it. */
static bool may_leave_unseen(const struct lp_block *block)
{
	for (const struct lp_node *node = block->first; node <= block->last; node++)
		if (node->instruction.flow == LP_FLOW_CALL)
			return true;
	return block->is_exit;
}

static void watch_at(struct lp_resolver *resolver, const struct lp_guarded_block *guarded, const struct lp_node *node)
{
	struct lp_place place = lp_place_at(LP_SITE_LINE, guarded->blocks->body, node->instruction.address);

	lp_accept_candidate(resolver, &place, lp_try_place(resolver, &place, place.address));
}

/* Where a block has no room for a watch, those before or after it do: a later watch on the way overrules theirs. */
static void add_watch(struct lp_resolver *resolver, const struct lp_guarded_block *guarded,
		      const struct lp_block *block, enum lp_direction direction, struct lp_sites *sites)
{
	const struct lp_node *node = direction == LP_FORWARD ? block->first : block->last;
	const struct lp_node *stand_in = lp_counting_stand_in(resolver->code, guarded->blocks->graph, node);
	const struct lp_block_list *around = lp_block_neighbours(block, direction);

	resolver->sites = sites;
	if (stand_in || block->is_root || !around->count)
		watch_at(resolver, guarded, stand_in ?: node);
	else
		LP_EACH(other, around)
			watch_at(resolver, guarded, direction == LP_FORWARD ? (*other)->first : (*other)->last);
}

/* A call comes from outside, where there is nothing to watch. So the guard is lifted wherever the loop ends. */
static struct lp_error *watch_loop_ends(struct lp_resolver *resolver, const struct lp_guarded_block *loop,
					struct lp_guard *guard)
{
	LP_EACH(block, loop->blocks) {
		bool is_in_loop = lp_block_is_in_loop(block, loop->block);

		if (is_in_loop && may_leave_unseen(block))
			return lp_error_new(LP_REFUSED, "the loop's end cannot be watched");
		if (!is_in_loop && LP_ANY(before, &block->predecessors, lp_block_is_in_loop(*before, loop->block)))
			add_watch(resolver, loop, block, LP_FORWARD, &guard->lifts);
	}
	return NULL;
}

struct lp_error *lp_resolve_guard(struct lp_target *target, const struct lp_site *site, struct lp_guard *guard)
{
	const struct lp_resolve_options options = { .reads_nothing = true };
	LP_SCOPED(lp_resolver) resolver = { 0 };
	struct lp_guarded_block guarded;

	if (!target->index)
		return NULL;
	LP_TRY(lp_resolver_start(&resolver, target, NULL, &options, NULL));
	if (!lp_find_guarded_block(&resolver, site, &guarded))
		return NULL;
	LP_EACH(before, &guarded.block->predecessors) {
		if (!lp_is_hit_due_from(&guarded, *before))
			add_watch(&resolver, &guarded, *before, LP_BACKWARD, &guard->raises);
		else if (guarded.join)
			add_watch(&resolver, &guarded, *before, LP_BACKWARD, &guard->lifts);
	}
	if (!guarded.join)
		LP_TRY(watch_loop_ends(&resolver, &guarded, guard));
	if (LP_ANY(raiser, &guard->raises, LP_ANY(lift, &guard->lifts, raiser->link_address == lift->link_address)))
		return lp_error_new(LP_REFUSED, "the paths to the site cannot be told apart");
	return LP_TAKE(resolver.refusal);
}

void lp_guard_release(struct lp_guard *guard)
{
	lp_sites_release(&guard->raises);
	lp_sites_release(&guard->lifts);
}
