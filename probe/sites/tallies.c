/* Where only totals matter, a site that others pass too needs no guard: the counts around it add up to its own. */
#include "../points/resolver.h"

struct term {
	uint64_t link_address;
	bool is_subtracted;
};

struct terms {
	LP_ITEMS(struct term);
};

static bool add_term(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node, bool is_subtracted,
		     struct terms *terms)
{
	const struct lp_node *stand_in = lp_counting_stand_in(code, graph, node);

	if (stand_in)
		LP_PUSH(terms, { stand_in->instruction.address, is_subtracted });
	return stand_in;
}

/* A branch goes one way as often as it runs, less how often it goes the other. */
static bool add_approach(struct lp_code *code, const struct lp_crossing *crossing, const struct lp_node *approach,
			 bool is_subtracted, struct terms *terms)
{
	if (lp_code_is_dead_end(code, approach))
		return true;
	if (approach->instruction.flow == LP_FLOW_INDIRECT_JUMP ||
	    (approach->instruction.flow == LP_FLOW_BRANCH && approach->successors.count != 2))
		return false;
	LP_EACH(number, &approach->successors) {
		const struct lp_node *other = &crossing->graph->items[*number];

		if (other != crossing->node &&
		    (other->predecessors.count > 1 || !add_term(code, crossing->graph, other, !is_subtracted, terms)))
			return false;
	}
	return add_term(code, crossing->graph, approach, is_subtracted, terms);
}

static bool add_approaches(struct lp_code *code, const struct lp_crossing *crossing, bool of_strays,
			   struct terms *terms)
{
	terms->count = 0;
	LP_EACH(number, &crossing->node->predecessors)
		if (lp_crossing_is_stray(crossing, *number) == of_strays &&
		    !add_approach(code, crossing, &crossing->graph->items[*number], of_strays, terms))
			return false;
	return true;
}

/* A call may end in an exception or a longjmp, and then it ran without leading anywhere. */
static bool comes_from_call(struct lp_code *code, const struct lp_crossing *crossing, bool of_strays)
{
	LP_EACH(number, &crossing->node->predecessors) {
		const struct lp_node *approach = &crossing->graph->items[*number];

		if (lp_crossing_is_stray(crossing, *number) == of_strays &&
		    approach->instruction.flow == LP_FLOW_CALL && !lp_code_is_dead_end(code, approach))
			return true;
	}
	return false;
}

static bool prefers_subtraction(struct lp_code *code, const struct lp_crossing *crossing, struct terms *terms)
{
	return crossing->is_in_loop ||
	       (comes_from_call(code, crossing, false) && !comes_from_call(code, crossing, true) &&
		add_approaches(code, crossing, true, terms));
}

static void tally_site(struct lp_resolver *resolver, size_t index)
{
	struct lp_site site = resolver->sites->items[index];
	LP_SCOPED(lp_crossing) crossing = { 0 };
	LP_SCOPED_FREE struct terms terms = { 0 };

	if (!lp_find_crossing(resolver, &site, &crossing))
		return;
	if (!prefers_subtraction(resolver->code, &crossing, &terms) &&
	    add_approaches(resolver->code, &crossing, false, &terms) && terms.count) {
		resolver->sites->items[index].link_address = terms.items[--terms.count].link_address;
	} else if (!add_approaches(resolver->code, &crossing, true, &terms)) {
		if (site.join.own_count && site.join.link_address != site.value_address) {
			lp_unsteer_site(resolver, &resolver->sites->items[index]);
			return;
		}
		lp_notice(resolver->notices, LP_WARNING, "line %u of %s may count too many: %s",
			  site.frames.items[0].line, site.frames.items[0].function ?: "the function",
			  lp_site_stray_hits(&site));
		return;
	}
	LP_EACH(term, &terms) {
		site.link_address = term->link_address;
		site.is_subtracted = term->is_subtracted;
		LP_PUSH(resolver->sites, site);
	}
}

void lp_tally_sites(struct lp_resolver *resolver)
{
	for (size_t i = 0, count = resolver->sites->count; i < count; i++)
		tally_site(resolver, i);
}
