/*
 * What the equations say of one line. Where only its total matters, more can be done than to doubt it: other
 * statements may give its count, or further counts may show that the run never took the paths that make it inexact.
 */
#include "equations.h"
#include "tracing.h"

enum { MAX_SHARES = 6 };

static bool has_true_starts(const struct lp_unknown *unknown)
{
	return !unknown->verdict && (unknown->statement || unknown->has_code);
}

static bool is_firm(const struct lp_unknown *unknown)
{
	return has_true_starts(unknown) && unknown->support > LP_FOOTING_MARK &&
	       unknown->support > 2 * unknown->opposition;
}

/* False, and no terms, unless each share passes the test. */
static bool add_shares(const struct lp_equations *equations, const struct lp_network *network,
		       const struct lp_unknown *unknown, bool (*is_fit)(const struct lp_unknown *),
		       struct lp_count_terms *terms)
{
	LP_SCOPED_FREE struct lp_shares shares = { 0 };

	lp_find_shares(equations, network, unknown, &shares);
	if (shares.count > MAX_SHARES || !LP_ALL(share, &shares, is_fit(share->unknown)))
		return false;
	LP_EACH(share, &shares)
		LP_PUSH(terms, { &share->unknown->starts, share->is_subtracted });
	return shares.count;
}

/* No call may lie between the statement and those that stand in for it: one that does not come back would part them. */
static bool find_stand_ins(struct lp_equations *equations, const struct lp_unknown *unknown,
			   struct lp_count_terms *terms)
{
	if (!equations->sure_network.count) {
		lp_connect_unknowns(equations, LP_LEAK_CALL, &equations->sure_network);
		lp_network_balance(&equations->sure_network);
	}
	return add_shares(equations, &equations->sure_network, unknown, is_firm, terms);
}

static bool add_watches(struct lp_resolver *resolver, const struct lp_equations *equations,
			const struct lp_unknown *unknown, struct lp_count_terms *check)
{
	LP_SCOPED_FREE struct lp_starts watches = { 0 };
	struct lp_arena *arena = &resolver->sites->arena;

	LP_EACH(tracing, &equations->tracings)
		LP_EACH(arc, &lp_traced(*tracing, unknown->statement)->deviations)
			if (!lp_find_watches(resolver, *tracing, *arc, &watches))
				return false;

	struct lp_starts kept = { .items = LP_ARENA_ITEMS(arena, &watches), .count = watches.count };

	LP_PUSH(check, { lp_arena_copy(arena, &kept, sizeof(kept)), false });
	return true;
}

/* The nearest statement that it is nested in, or else the entry; NULL if none has true starts. */
static const struct lp_unknown *head_of(const struct lp_equations *equations, const struct lp_unknown *unknown)
{
	for (const struct lp_unknown *head = unknown; head-- > equations->items;)
		if (head->starts.count && has_true_starts(head) &&
		    (!head->statement || head + head->statement->nested_count >= unknown))
			return head;
	return NULL;
}

/*
 * Code that only computes may have been done on another path, which kept no trace of the line. So it takes an effect to
 * vouch for a count of 0, or the start of a block where the compiler marks those.
 */
static bool is_zero_firm(const struct lp_equations *equations, const struct lp_unknown *unknown)
{
	bool is_marked = unknown->footing == LP_FOOTING_MARK ||
			 lp_unit_habits(unknown->starts.items->place.body->unit)->flags_starts;

	if (unknown->is_refuted || unknown->deviation || unknown->leak == LP_LEAK_MACRO)
		return false;
	LP_EACH(other, equations)
		if (other->class == unknown->class && other->weight == unknown->weight &&
		    (lp_has_effect(equations, other) ||
		     (is_marked && other->statement && other->statement->starts_block)))
			return true;
	return false;
}

static void plan_zero(struct lp_resolver *resolver, const struct lp_equations *equations,
		      const struct lp_unknown *unknown, struct lp_total *total)
{
	const struct lp_unknown *head = head_of(equations, unknown);

	total->is_zero_weak = !is_zero_firm(equations, unknown);
	if (!total->is_zero_weak || !head ||
	    (unknown->deviation && !add_watches(resolver, equations, unknown, &total->zero_check)))
		return;
	LP_PUSH(&total->zero_check, { &head->starts, false });
	LP_PUSH(&total->zero_check, { &unknown->starts, false });
}

/* Gives the doubt that is left before the run. Where in a macro a line starts is not for other lines to say. */
static enum lp_doubt plan_total(struct lp_resolver *resolver, struct lp_equations *equations,
				const struct lp_unknown *unknown, struct lp_total *total)
{
	if (!total->is_zero_weak)
		plan_zero(resolver, equations, unknown, total);
	if (!unknown->verdict || unknown->leak == LP_LEAK_MACRO)
		return unknown->verdict;
	if (unknown->is_refuted && find_stand_ins(equations, unknown, &total->terms))
		return LP_NO_DOUBT;
	if (unknown->is_refuted && add_shares(equations, &equations->network, unknown, has_true_starts, &total->check))
		LP_PUSH(&total->check, { &unknown->starts, true });
	else if (!unknown->doubt && unknown->deviation)
		add_watches(resolver, equations, unknown, &total->check);
	return unknown->verdict;
}

static bool is_weakly_footed(const struct lp_starts *starts)
{
	LP_EACH(start, starts)
		if (start->footing < LP_FOOTING_STORE && start->place.kind == LP_SITE_LINE &&
		    start->place.body->routine && !lp_routine_is_unoptimised(start->place.body->routine))
			return true;
	return false;
}

/* Without a statement around it, only the function can vouch for a 0. One that it is inlined in may be far hotter. */
static void plan_zero_by_entries(struct lp_resolver *resolver, const struct lp_starts *starts, struct lp_total *total)
{
	struct lp_starts *entries = LP_ARENA_NEW(&resolver->sites->arena, struct lp_starts);

	total->is_zero_weak = true;
	entries->items = LP_ARENA_ARRAY(&resolver->sites->arena, struct lp_start, starts->count);
	LP_EACH(start, starts) {
		if (start->place.owner != start->place.body->routine)
			return;
		entries->items[entries->count++].place = lp_body_entry(resolver, start->place.body, false);
	}
	LP_PUSH(&total->zero_check, { entries, false });
}

static const struct lp_unknown *unknown_at(const struct lp_equations *equations, unsigned int line, unsigned int column)
{
	const struct lp_unknown *unknown = lp_unknown_of(equations, lp_statement_at(equations->syntax, line, column));
	const struct lp_unknown *next = unknown ? unknown + 1 : equations->items + 1;

	return !column && next < equations->items + equations->count && next->statement->first->line == line ? next
													     : unknown;
}

enum lp_doubt lp_judge_line(struct lp_resolver *resolver, const struct lp_source_range *range,
			    struct lp_routine *function, const struct lp_starts *starts, enum lp_doubt own)
{
	struct lp_equations *equations = lp_equations_of(resolver, range, function);
	struct lp_position position = starts->items->place.position;
	unsigned int column = resolver->point->source_column ? position.column : 0;
	const struct lp_unknown *unknown = equations->count ? unknown_at(equations, position.line, column) : NULL;
	bool is_first = unknown && !column && unknown->starts.count && unknown->statement->first->line == position.line;

	if (resolver->total)
		resolver->total->is_zero_weak = equations->may_vanish;
	if (resolver->total && !equations->may_vanish && !is_first && is_weakly_footed(starts))
		plan_zero_by_entries(resolver, starts, resolver->total);
	if (equations->shared_doubt || !unknown)
		return own ?: equations->shared_doubt;
	if (!is_first)
		return own ?: unknown->deviation ?: unknown->is_refuted ? LP_DOUBT_REFUTED : LP_NO_DOUBT;
	return resolver->total ? plan_total(resolver, equations, unknown, resolver->total) : unknown->verdict;
}
