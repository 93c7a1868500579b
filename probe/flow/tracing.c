#include "tracing.h"

enum { MAX_COST = 250 };

const struct lp_source_place *lp_place_of(const struct lp_tracing *tracing, const struct lp_landmark *mark)
{
	static const struct lp_source_place outside = { NULL, LP_OUTSIDE, LP_OUTSIDE };

	return mark ? &tracing->places[mark - tracing->marks->items] : &outside;
}

static bool is_start(const struct lp_source_place *place)
{
	return place->statement && place->before != place->after;
}

static int compare_to_token(const struct lp_landmark *mark, const struct lp_source_token *token)
{
	return LP_COMPARE(mark->line, token->line) ?: LP_COMPARE(mark->column, token->column);
}

/* In C++, braces and labels have marks too. They go with the statement that follows. */
static struct lp_source_place locate(const struct lp_syntax *syntax, const struct lp_landmark *mark)
{
	const struct lp_source_statement *statement = lp_statement_at(syntax, mark->line, mark->column);
	const struct lp_source_statement *next = statement ? statement + 1 : syntax->items;

	if (compare_to_token(mark, syntax->body) <= 0)
		return (struct lp_source_place){ NULL, LP_OUTSIDE, syntax->start };
	if (!statement || (next < syntax->items + syntax->count &&
			   compare_to_token(mark, statement->end) >= lp_token_is(statement->end, ";")))
		return (struct lp_source_place){ next, next->from, next->from };

	bool starts = statement->kind == LP_STATEMENT_TAIL ||
		      (!compare_to_token(mark, statement->first) && statement->kind != LP_STATEMENT_LOOP);

	return (struct lp_source_place){ statement, starts ? statement->from : statement->to, statement->to };
}

const struct lp_source_statement *lp_owner_of(const struct lp_tracing *tracing, const struct lp_node *node)
{
	const struct lp_landmarks *marks = tracing->marks;
	struct lp_routine *routine = lp_body_innermost_at(marks->body, node->instruction.address);
	struct lp_position position = lp_position_at(marks->body, node->instruction.address);
	const char *file = lp_routine_definition(marks->function).file;

	for (; routine && (position.file != file || position.line < tracing->syntax->body->line ||
			   position.line > tracing->syntax->last_line);
	     routine = lp_routine_parent(routine))
		position = lp_routine_call(routine);
	return routine ? lp_statement_at(tracing->syntax, position.line, position.column) : NULL;
}

bool lp_starts_round(const struct lp_tracing *tracing, const struct lp_landmark *mark, bool seems_to)
{
	const struct lp_source_statement *statement = lp_place_of(tracing, mark)->statement;

	if (!statement || statement->kind == LP_STATEMENT_LOOP)
		return statement || seems_to;
	return seems_to && (statement->hides_jump || LP_CONTAINS(&tracing->syntax->labels, statement->from) ||
			    (statement > tracing->syntax->items && statement[-1].kind == LP_STATEMENT_LOOP));
}

void lp_tracing_take_arcs(struct lp_tracing *tracing)
{
	tracing->arcs.count = 0;
	LP_APPEND(&tracing->arcs, &tracing->marks->arcs);
	LP_SORT_BY(arc, &tracing->arcs, (uintptr_t)arc->from, (uintptr_t)arc->to, (uintptr_t)arc->via);
}

struct lp_arcs lp_arcs_from(const struct lp_tracing *tracing, const struct lp_landmark *mark)
{
	size_t low = LP_COUNT_LEADING(arc, &tracing->arcs, (uintptr_t)arc->from < (uintptr_t)mark);
	size_t high = LP_COUNT_LEADING(arc, &tracing->arcs, (uintptr_t)arc->from <= (uintptr_t)mark);

	return (struct lp_arcs){ .items = tracing->arcs.items + low, .count = high - low };
}

/* A call in an inlined function belongs to the mark before it. A store there may have been moved. */
static const struct lp_source_statement *owner_of_effect(const struct lp_tracing *tracing,
							 const struct lp_landmark *mark, const struct lp_node *node)
{
	bool is_call = node->instruction.flow == LP_FLOW_CALL;
	const struct lp_row *row = is_call || node->instruction.is_store
					   ? lp_row_in_force(tracing->marks->body, node->instruction.address)
					   : NULL;
	bool is_own = row && row->file_number == mark->row->file_number &&
		      row->line >= tracing->syntax->items->first->line && row->line <= tracing->syntax->last_line;

	if (is_own)
		return lp_statement_at(tracing->syntax, row->line, row->column);
	return is_call ? lp_place_of(tracing, mark)->statement : NULL;
}

static void find_costs(struct lp_tracing *tracing)
{
	const struct lp_landmarks *marks = tracing->marks;

	LP_EACH(statement, tracing->syntax)
		lp_traced(tracing, statement)->cost = statement->kind == LP_STATEMENT_LOOP ? 0 : LP_UNMARKED_COST;
	LP_EACH(mark, marks) {
		const struct lp_source_place *place = lp_place_of(tracing, mark);
		bool is_last = mark + 1 == marks->items + marks->count || mark[1].block != mark->block;

		if (!is_start(place))
			continue;
		lp_traced(tracing, place->statement)->cost =
			LP_MAX(lp_cost_of(tracing, place->statement), LP_MARKED_COST);
		for (const struct lp_node *node = mark->node; node < (is_last ? mark->block->last + 1 : mark[1].node);
		     node++) {
			const struct lp_source_statement *owner = owner_of_effect(tracing, mark, node);

			if (owner && owner->kind != LP_STATEMENT_LOOP)
				lp_traced(tracing, owner)->cost = LP_EFFECT_COST;
		}
	}
}

/* The statements of a macro all have its position. */
static void find_jumping_macros(struct lp_tracing *tracing)
{
	const struct lp_syntax *syntax = tracing->syntax;

	LP_EACH(statement, syntax)
		lp_traced(tracing, statement)->may_jump = statement->hides_jump;
	LP_EACH(arc, &tracing->arcs) {
		const struct lp_source_statement *statement = lp_place_of(tracing, arc->from)->statement;

		if (statement && arc->from != arc->to && lp_is_same_place(arc->from, arc->to) &&
		    (lp_statement_may_be_macro(syntax, statement) || lp_statement_may_hold_macro(syntax, statement)))
			lp_traced(tracing, statement)->may_jump = true;
	}
}

struct lp_tracing *lp_tracing_new(const struct lp_landmarks *marks, const struct lp_syntax *syntax)
{
	struct lp_tracing *tracing = LP_NEW(struct lp_tracing);

	*tracing = (struct lp_tracing){ marks, syntax, .places = lp_alloc(marks->count + 1, sizeof(*tracing->places)),
					.statements = lp_alloc(syntax->count, sizeof(*tracing->statements)),
					.ends = lp_alloc(syntax->junction_count, sizeof(*tracing->ends)) };
	for (uint32_t i = 0; i < syntax->junction_count; i++)
		tracing->ends[i].cost = LP_NO_ROUTE;
	LP_EACH(mark, marks)
		tracing->places[mark - marks->items] = locate(syntax, mark);
	lp_tracing_take_arcs(tracing);
	find_costs(tracing);
	find_jumping_macros(tracing);
	return tracing;
}

void lp_tracing_free(struct lp_tracing *tracing)
{
	if (!tracing)
		return;
	for (size_t i = 0; i < tracing->syntax->count; i++)
		LP_RELEASE(&tracing->statements[i].deviations);
	LP_RELEASE(&tracing->reached);
	LP_RELEASE(&tracing->arcs);
	free(tracing->places);
	free(tracing->statements);
	free(tracing->ends);
	free(tracing);
}

/* A junction is visited again whenever a cheaper way to it turns up. */
uint32_t lp_find_route(struct lp_tracing *tracing, uint32_t origin, uint32_t goal)
{
	struct lp_route_end *ends = tracing->ends;

	LP_EACH(junction, &tracing->reached)
		ends[*junction] = (struct lp_route_end){ LP_NO_ROUTE, NULL };
	tracing->reached.count = 0;
	ends[*LP_PUSH(&tracing->reached, origin)] = (struct lp_route_end){ 0 };
	for (size_t next = 0; next < tracing->reached.count; next++) {
		struct lp_flow_steps steps = lp_steps_from(tracing->syntax, tracing->reached.items[next]);

		LP_EACH(step, &steps) {
			uint32_t cost = ends[step->from].cost + lp_cost_of(tracing, step->statement);

			if (cost < ends[step->to].cost && cost < ends[goal].cost && cost <= MAX_COST)
				ends[*LP_PUSH(&tracing->reached, step->to)] = (struct lp_route_end){ cost, step };
		}
	}
	return ends[goal].cost;
}

static bool can_macro_jump_to(struct lp_tracing *tracing, const struct lp_source_statement *macro, uint32_t junction)
{
	return !lp_find_route(tracing, LP_OUTSIDE, junction) || !lp_find_route(tracing, macro->break_to, junction) ||
	       !lp_find_route(tracing, macro->continue_to, junction) ||
	       LP_ANY(label, &tracing->syntax->labels, !lp_find_route(tracing, *label, junction));
}

uint32_t lp_find_way(struct lp_tracing *tracing, const struct lp_source_place *from, const struct lp_source_place *to)
{
	const struct lp_source_statement *last = from->statement;

	if (last && last == to->statement && last->kind != LP_STATEMENT_LOOP)
		return lp_find_route(tracing, to->before, to->before);
	if (last && lp_traced(tracing, last)->may_jump &&
	    lp_find_route(tracing, from->after, to->before) >= LP_MARKED_COST &&
	    can_macro_jump_to(tracing, last, to->before))
		return 0;

	uint32_t cost = lp_find_route(tracing, from->after, to->before);

	/* Going on to the next copy would explain any arc, and so would a long way round a loop. */
	bool passes_earlier = false, is_short = cost <= LP_SHORT_WAY;

	LP_EACH_STEP_BACK(step, tracing, to->before)
	{
		passes_earlier |=
			last && lp_cost_of(tracing, step->statement) >= LP_MARKED_COST && step->statement <= last;
		is_short &= step->from != LP_OUTSIDE;
	}
	return passes_earlier && !is_short ? LP_NO_ROUTE : cost;
}

static uint32_t cost_between(struct lp_tracing *tracing, const struct lp_landmark *from, const struct lp_landmark *to)
{
	return lp_find_way(tracing, lp_place_of(tracing, from), lp_place_of(tracing, to));
}

/* Of the marks from `first` on that share its address. */
static const struct lp_landmark *cheapest_at(struct lp_tracing *tracing, const struct lp_landmark *from,
					     const struct lp_landmark *first, uint32_t *least)
{
	const struct lp_landmark *best = first;

	*least = cost_between(tracing, from, first);
	for (const struct lp_landmark *mark = first;
	     *least && mark && ++mark < lp_landmark_from(tracing->marks, first->node + 1);) {
		uint32_t cost = cost_between(tracing, from, mark);

		best = cost < *least ? mark : best;
		*least = LP_MIN(*least, cost);
	}
	return best;
}

/* For a jump that passes none of the marks up to `last`. */
static uint32_t cost_past(struct lp_tracing *tracing, const struct lp_landmark *from, const struct lp_landmark *last)
{
	struct lp_arcs arcs = lp_arcs_from(tracing, last);
	uint32_t least = LP_NO_ROUTE, cost;

	LP_EACH(arc, &arcs) {
		cheapest_at(tracing, from, arc->to, &cost);
		least = LP_MIN(least, cost);
	}
	return least;
}

bool lp_is_guarded_by(const struct lp_source_statement *test, const struct lp_source_statement *statement)
{
	if (!statement || test->kind == LP_STATEMENT_TAIL)
		return statement && statement <= test;
	return statement > test &&
	       statement <= test + (test->kind == LP_STATEMENT_IF ? test->then_count : test->nested_count);
}

/* Whether another arc from the same test goes to that side of it. */
static bool has_other_arc(struct lp_tracing *tracing, const struct lp_arc *own, bool is_guarded)
{
	const struct lp_source_statement *test = lp_place_of(tracing, own->from)->statement;
	struct lp_arcs arcs = lp_arcs_from(tracing, own->from);
	uint32_t cost;

	LP_EACH(arc, &arcs)
		if ((arc->via != own->via || arc->to != own->to) &&
		    lp_is_guarded_by(
			    test, lp_place_of(tracing, cheapest_at(tracing, own->from, arc->to, &cost))->statement) ==
			    is_guarded)
			return true;
	return false;
}

static bool has_instruction(const struct lp_landmarks *marks, const struct lp_landmark *mark,
			    const struct lp_node *node)
{
	const struct lp_row *row = lp_row_in_force(marks->body, node->instruction.address);

	return row && row->line == mark->line && row->file_number == mark->row->file_number;
}

static bool has_effect_in_block(const struct lp_landmarks *marks, const struct lp_landmark *mark)
{
	for (const struct lp_node *node = mark->node; node <= mark->block->last; node++)
		if ((node->instruction.is_store || node->instruction.flow == LP_FLOW_CALL) &&
		    has_instruction(marks, mark, node))
			return true;
	return false;
}

/* A test leads as well to the start of its block as to the rival behind that. The jump takes the side that is left. */
static void break_tie(struct lp_tracing *tracing, struct lp_arc *arc, const struct lp_landmark *best,
		      const struct lp_landmark *rival)
{
	bool is_switch = lp_place_of(tracing, arc->from)->statement->kind == LP_STATEMENT_SWITCH;
	bool has_inner = has_other_arc(tracing, arc, true), has_outer = has_other_arc(tracing, arc, false);

	arc->to = best;
	for (const struct lp_landmark *mark = best; mark < rival; mark++)
		if (has_instruction(tracing->marks, mark, mark->node))
			return;
	arc->is_guessed = has_inner == has_outer || is_switch;
	if (has_inner && !arc->is_guessed)
		arc->to = rival;
}

void lp_trace_jump(struct lp_tracing *tracing, struct lp_arc *arc)
{
	const struct lp_landmark *end = lp_landmark_from(tracing->marks, arc->to->node + 1), *best = arc->to,
				 *rival = NULL;
	const struct lp_source_statement *test = lp_place_of(tracing, arc->from)->statement;
	uint32_t least = LP_NO_ROUTE;

	for (const struct lp_landmark *mark = arc->to; mark <= end; mark++) {
		uint32_t cost =
			mark < end ? cost_between(tracing, arc->from, mark) : cost_past(tracing, arc->from, end - 1);

		if (cost < least) {
			least = cost;
			best = mark;
			rival = NULL;
		} else if (cost == least && cost != LP_NO_ROUTE && !rival &&
			   (mark == end ||
			    lp_place_of(tracing, mark)->statement != lp_place_of(tracing, best)->statement)) {
			rival = mark;
		}
		if (mark < end && cost != LP_NO_ROUTE && has_effect_in_block(tracing->marks, mark))
			break;
	}
	if (rival && test && is_start(lp_place_of(tracing, best)) &&
	    lp_is_guarded_by(test, lp_place_of(tracing, best)->statement))
		break_tie(tracing, arc, best, rival);
	else
		arc->to = best;
}
