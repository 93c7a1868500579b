/*
 * Where only totals matter, a site that other paths pass too needs no guard. As much flows out of a block as into it,
 * so the count of an edge follows from those of some instructions around it.
 */
#include "../points/resolver.h"

enum { MAX_DEPTH = 3, MAX_STEPS = 2000 };

struct term {
	uint64_t link_address;
	bool is_subtracted;
};

struct sum {
	LP_ITEMS(struct term);
	const struct lp_blocks *blocks;
	size_t steps;
	bool trusts_calls; /* to come back, though an exception or a longjmp may end one */
};

static bool add_term(struct sum *sum, const struct lp_node *node, bool is_subtracted)
{
	const struct lp_node *stand_in = lp_counting_stand_in(sum->blocks->code, sum->blocks->graph, node);

	if (stand_in)
		LP_PUSH(sum, { stand_in->instruction.address, is_subtracted });
	return stand_in;
}

/* An edge is taken as often as the block at one of its ends runs, less the other edges at that end. */
static bool add_edge(struct sum *sum, const struct lp_block *from, const struct lp_block *to, bool is_subtracted,
		     unsigned int depth)
{
	enum lp_flow flow = from->last->instruction.flow;
	bool is_source_known =
		!from->is_exit && flow != LP_FLOW_INDIRECT_JUMP && (flow != LP_FLOW_CALL || sum->trusts_calls);
	size_t known = sum->count;

	if (!depth || sum->steps++ > MAX_STEPS)
		return false;

	if (is_source_known && add_term(sum, from->last, is_subtracted) &&
	    LP_ALL(other, &from->successors, *other == to || add_edge(sum, from, *other, !is_subtracted, depth - 1)))
		return true;
	sum->count = known;
	return !to->is_root && add_term(sum, to->first, is_subtracted) &&
	       LP_ALL(other, &to->predecessors, *other == from || add_edge(sum, *other, to, !is_subtracted, depth - 1));
}

/* Adds up the edges on which a hit is due, or else takes the others from the site's own count. */
static bool add_edges(struct sum *sum, const struct lp_guarded_block *guarded, const struct lp_site *site, bool by_due,
		      unsigned int depth)
{
	sum->count = sum->steps = 0;
	if (!by_due)
		LP_PUSH(sum, { site->link_address, false });
	LP_EACH(before, &guarded->block->predecessors)
		if (lp_is_hit_due_from(guarded, *before) == by_due &&
		    !add_edge(sum, *before, guarded->block, !by_due, depth))
			return false;
	return sum->count && (guarded->join || !by_due);
}

static bool find_sum(struct sum *sum, const struct lp_guarded_block *guarded, const struct lp_site *site)
{
	for (int trusts_calls = 0; trusts_calls < 2; trusts_calls++) {
		sum->trusts_calls = trusts_calls;
		for (unsigned int depth = 1; depth <= MAX_DEPTH; depth++)
			if (add_edges(sum, guarded, site, true, depth) || add_edges(sum, guarded, site, false, depth))
				return true;
	}
	return false;
}

static void count_site(struct lp_resolver *resolver, size_t index)
{
	struct lp_site site = resolver->sites->items[index];
	LP_SCOPED_FREE struct sum sum = { 0 };
	struct lp_guarded_block guarded;

	if (!lp_find_guarded_block(resolver, &site, &guarded))
		return;
	sum.blocks = guarded.blocks;
	if (!find_sum(&sum, &guarded, &site)) {
		if (site.join.own_count && site.join.link_address > site.value_address)
			lp_unsteer_site(resolver, &resolver->sites->items[index]);
		else
			resolver->doubt = LP_DOUBT_UNGUARDED;
		return;
	}
	bool is_subtracted = site.is_subtracted;

	LP_EACH(term, &sum) {
		site.link_address = term->link_address;
		site.is_subtracted = term->is_subtracted != is_subtracted;
		*(term == sum.items ? &resolver->sites->items[index] : LP_PUSH(resolver->sites, site)) = site;
	}
}

void lp_count_by_edges(struct lp_resolver *resolver)
{
	for (size_t i = 0, count = resolver->sites->count; i < count; i++)
		count_site(resolver, i);
}

void lp_add_terms(struct lp_resolver *resolver, const struct lp_count_terms *terms)
{
	LP_EACH(term, terms) {
		size_t known = resolver->sites->count;

		LP_EACH(start, term->starts)
			lp_add_start(resolver, start);
		for (size_t i = known; i < resolver->sites->count; i++)
			resolver->sites->items[i].is_subtracted = term->is_subtracted;
	}
}
