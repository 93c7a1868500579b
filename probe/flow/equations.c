/*
 * The source says how the counts of a function's statements depend on each other: those of one block are equal, and
 * the sides of a test add up to it. The weights say whether their starts do the same. So the most trusted starts give
 * the counts of the other statements, whose own starts are then either confirmed or refuted.
 */
#include "equations.h"
#include "tracing.h"

/* Members of a union may differ in name alone. */
static uint64_t hash_text(const struct lp_source_statement *statement)
{
	uint64_t hashes[2] = { 0 };

	for (const struct lp_source_token *token = statement->first; token < statement->end; token++) {
		hashes[1] = lp_token_is(token - 1, ".") && lp_token_is(token + 1, ".")
				    ? 0
				    : lp_hash(token->text, token->length);
		hashes[0] = lp_hash(hashes, sizeof(hashes));
	}
	return hashes[0];
}

/* gcc merges cases that are alike, and keeps the marks of one. No arc shows that, but the other's text does. */
static void doubt_twins(struct lp_equations *equations)
{
	LP_SCOPED(lp_map) lost = { 0 }, doubts = LP_MAP_OF(enum lp_doubt);

	LP_EACH(statement, equations->syntax)
		if (!lp_unknown_of(equations, statement)->has_code &&
		    (statement->kind == LP_STATEMENT_PLAIN || statement->end > statement->first + 1))
			lp_map_add(&lost, &(uint64_t){ hash_text(statement) }, sizeof(uint64_t));
	LP_EACH(it, &equations->ranking) {
		struct lp_unknown *unknown = *it;
		bool is_first;
		enum lp_doubt *doubt = lp_map_insert(&doubts, &unknown->weight, sizeof(unknown->weight), &is_first);

		if (is_first && unknown->statement && unknown->footing == LP_FOOTING_MARK &&
		    lp_map_find(&lost, &(uint64_t){ hash_text(unknown->statement) }, sizeof(uint64_t)))
			*doubt = LP_DOUBT_MERGED;
		unknown->doubt = unknown->doubt ?: *doubt;
	}
}

bool lp_has_effect(const struct lp_equations *equations, const struct lp_unknown *unknown)
{
	LP_EACH(tracing, &equations->tracings)
		if (unknown->statement && lp_cost_of(*tracing, unknown->statement) == LP_EFFECT_COST)
			return true;
	return unknown->footing >= LP_FOOTING_STORE && unknown->footing != LP_FOOTING_MARK;
}

/*
 * A macro's jump may have become a choice of values. What it passes over then runs as often as the macro, and there is
 * no test in the text to say that it should not. Only an effect shows that the jump is never taken.
 */
static void doubt_skipped(struct lp_equations *equations)
{
	const struct lp_unknown *last = equations->items, *macro = NULL;

	LP_EACH(unknown, equations) {
		const struct lp_source_statement *statement = unknown->statement;

		if (macro && unknown->weight == macro->weight && lp_has_effect(equations, unknown))
			macro = NULL;
		if (macro && unknown->weight == macro->weight)
			unknown->doubt = unknown->doubt ?: LP_DOUBT_MERGED;
		last = unknown->starts.count ? unknown : last;
		if (statement && statement->has_jumping_macro)
			macro = last;
	}
}

static void add_edge(const struct lp_equations *equations, const struct lp_unknown *unknown, struct lp_network *network)
{
	const struct lp_source_statement *statement = unknown->statement;

	LP_PUSH(network, { .from = statement ? statement->from : LP_OUTSIDE,
			   .to = statement ? statement->to : equations->syntax->start,
			   .amount = unknown->weight });
}

void lp_connect_unknowns(const struct lp_equations *equations, enum lp_leak least_leak, struct lp_network *network)
{
	bool has_macro = false;

	network->junction_count = equations->syntax->junction_count;
	LP_EACH(step, &equations->syntax->steps)
		if (!step->statement && step->to != equations->syntax->start)
			LP_PUSH(network, { .from = step->from, .to = step->to });
	LP_EACH(unknown, equations) {
		if (!unknown->starts.count)
			add_edge(equations, unknown, network);
		if (unknown->leak < least_leak)
			continue;
		LP_PUSH(network, { .from = unknown->statement->to });
		if (unknown->leak == LP_LEAK_MACRO) {
			LP_PUSH(network, { .from = unknown->statement->break_to });
			LP_PUSH(network, { .from = unknown->statement->continue_to });
			has_macro = true;
		}
	}
	for (size_t i = 0; has_macro && i < equations->syntax->labels.count; i++)
		LP_PUSH(network, { .from = equations->syntax->labels.items[i] });
	LP_EACH(unknown, &equations->ranking)
		add_edge(equations, *unknown, network);
}

static const struct lp_flow_edge *ranked_edges(const struct lp_equations *equations, const struct lp_network *network)
{
	return network->items + network->count - equations->ranking.count;
}

void lp_find_shares(const struct lp_equations *equations, const struct lp_network *network,
		    const struct lp_unknown *unknown, struct lp_shares *shares)
{
	const struct lp_flow_edge *edges = ranked_edges(equations, network), *own = NULL;

	for (size_t i = 0; i < equations->ranking.count; i++) {
		int share = own && own->is_derived ? lp_network_share(network, own, &edges[i]) : 0;

		if (share)
			LP_PUSH(shares, { equations->ranking.items[i], share < 0 });
		own = equations->ranking.items[i] == unknown ? &edges[i] : own;
	}
}

static uint32_t *votes_for(struct lp_map *votes, uint64_t class, uint64_t weight)
{
	return lp_map_insert(votes, (uint64_t[]){ class, weight }, sizeof(uint64_t[2]), NULL);
}

/* Statements that get the same amount of a random flow through the source are of one class. */
static void vote(struct lp_equations *equations)
{
	LP_SCOPED(lp_map) votes = LP_MAP_OF(uint32_t);
	LP_SCOPED(lp_network) network = { 0 };
	const uint64_t any_weight = UINT64_MAX;

	lp_connect_unknowns(equations, LP_LEAK_MACRO, &network);
	LP_EACH(edge, &network)
		edge->amount = lp_hash(&(ptrdiff_t){ edge - network.items }, sizeof(ptrdiff_t));
	lp_network_balance(&network);
	for (size_t i = 0; i < equations->ranking.count; i++) {
		struct lp_unknown *unknown = equations->ranking.items[i];
		uint32_t count = unknown->footing / (lp_own_doubt(unknown) ? 2 : 1);

		unknown->class = ranked_edges(equations, &network)[i].amount;
		*votes_for(&votes, unknown->class, unknown->weight) += count;
		*votes_for(&votes, unknown->class, any_weight) += count;
	}
	LP_EACH(unknown, &equations->ranking) {
		(*unknown)->support = *votes_for(&votes, (*unknown)->class, (*unknown)->weight);
		(*unknown)->opposition = *votes_for(&votes, (*unknown)->class, any_weight) - (*unknown)->support;
	}
}

/* Whether it has the weight of what comes both before and after its block, as a store has that two sides share. */
static bool is_flattened(const struct lp_equations *equations, const struct lp_unknown *unknown)
{
	bool is_like[2] = { false, false };

	LP_EACH(other, equations)
		if (other->weight == unknown->weight && other->class != unknown->class && other->leak != LP_LEAK_MACRO)
			is_like[other > unknown] = true;
	return is_like[false] && is_like[true];
}

/* Of `a && b`, the test of `a` may have become part of a switch with those before it. */
static bool starts_in_later_operand(const struct lp_unknown *unknown)
{
	const struct lp_source_token *token = unknown->statement->first;

	while (token < unknown->statement->end && !lp_token_is(token, "&& ||"))
		token++;
	return token < unknown->statement->end &&
	       LP_ANY(start, &unknown->starts,
		      token->line == start->place.position.line && token->column < start->place.position.column);
}

static enum lp_doubt doubt_unmarked(const struct lp_equations *equations, const struct lp_unknown *unknown)
{
	if (unknown->opposition >= unknown->support)
		return LP_DOUBT_REFUTED;
	if (unknown->statement && starts_in_later_operand(unknown))
		return LP_DOUBT_BYPASSED;
	if (unknown->statement && unknown->is_in_own_loop && unknown->statement->kind == LP_STATEMENT_PLAIN &&
	    (unknown->footing == LP_FOOTING_BRANCH || unknown->leak == LP_LEAK_MACRO))
		return LP_DOUBT_LOOP_TEST;
	return unknown->weight && is_flattened(equations, unknown) ? LP_DOUBT_MERGED : LP_NO_DOUBT;
}

static void rank(struct lp_equations *equations)
{
	LP_EACH(unknown, equations)
		if (unknown->starts.count)
			LP_PUSH(&equations->ranking, unknown);
	doubt_twins(equations);
	doubt_skipped(equations);
	vote(equations);
	LP_EACH(unknown, equations)
		if (unknown->starts.count && !unknown->doubt && unknown->footing != LP_FOOTING_MARK &&
		    unknown->footing != LP_FOOTING_ENTRY)
			unknown->doubt = doubt_unmarked(equations, unknown);
	LP_SORT_BY(it, &equations->ranking, !(*it)->doubt, !(*it)->deviation, (*it)->support, (*it)->footing,
		   ~(uintptr_t)*it);
}

/* A weight of 0 is that of a path to a panic, of which the others say nothing. */
void lp_solve_equations(struct lp_equations *equations)
{
	rank(equations);
	lp_connect_unknowns(equations, LP_LEAK_MACRO, &equations->network);
	lp_network_balance(&equations->network);
	for (size_t i = equations->ranking.count; i--;) {
		const struct lp_flow_edge *edge = &ranked_edges(equations, &equations->network)[i];
		struct lp_unknown *unknown = equations->ranking.items[i];
		LP_SCOPED_FREE struct lp_shares shares = { 0 };
		enum lp_doubt inherited = LP_NO_DOUBT;

		lp_find_shares(equations, &equations->network, unknown, &shares);
		LP_EACH(share, &shares)
			inherited = inherited ?: share->unknown->verdict;
		unknown->is_derived = edge->is_derived && edge->amount && unknown->weight;
		unknown->is_refuted = unknown->is_derived && edge->amount != unknown->weight;
		inherited = unknown->is_derived ? inherited : lp_own_doubt(unknown);
		unknown->verdict = unknown->is_refuted ? LP_DOUBT_REFUTED : inherited;
		unknown->true_weight = inherited ? 0 : unknown->is_derived ? edge->amount : unknown->weight;
	}
	equations->is_solved = true;
}
