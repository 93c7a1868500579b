/* Adding a site. One that no instruction of its block can take goes into the next block, behind a guard. */
#include "placing.h"

#include "internal/dwarf/cfi.h"

static bool can_be_guarded(struct lp_resolver *resolver, const struct lp_site *site)
{
	LP_SCOPED(lp_guard) guard = { 0 };
	LP_SCOPED(lp_error) *err = lp_resolve_guard(resolver->target, site, &guard);

	return !err && !LP_ANY(watch, &guard.raises, watch->link_address == site->link_address) &&
	       lp_binary_cfi_at(resolver->binary, site->link_address);
}

/* Padding leads into a block that other paths enter too. The site goes there, and a guard tells the paths apart. */
static bool steer_into_join(struct lp_resolver *resolver, const struct lp_place *place, const struct lp_graph *graph,
			    const struct lp_node *node, struct lp_site *site)
{
	node = lp_unseen_way_to_join(graph, node);
	if (!node)
		return false;

	const struct lp_node *join = node + 1;
	const struct lp_node *probed = lp_code_refusal(resolver->code, &join->instruction)
					       ? lp_find_stand_in(resolver->code, graph, join, true, LP_ACROSS_UNSEEN)
					       : join;
	struct lp_site steered = *site;

	if (!probed)
		return false;
	steered.link_address = probed->instruction.address;
	steered.function_entry = place->body->entry;
	steered.join = (struct lp_join){ join->instruction.address, &node->instruction.address, 1 };
	if (!resolver->options->is_for_totals && !can_be_guarded(resolver, &steered))
		return false;
	*site = steered;
	return true;
}

struct lp_site *lp_add_site(struct lp_resolver *resolver, const struct lp_place *place)
{
	return lp_add_site_on(resolver, place, place->address);
}

struct lp_site *lp_add_site_on(struct lp_resolver *resolver, const struct lp_place *place, uint64_t instruction)
{
	struct lp_candidate candidate = lp_try_place(resolver, place, instruction);

	if (candidate.stuck && !place->stays_in_block && instruction == place->address &&
	    steer_into_join(resolver, place, lp_code_graph(resolver->code, place->body), candidate.stuck,
			    &candidate.site))
		lp_error_free(LP_TAKE(candidate.refusal));
	return lp_accept_candidate(resolver, place, candidate);
}
