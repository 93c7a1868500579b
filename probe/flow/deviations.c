/*
 * The arcs between marks that the source does not allow. One that has to pass other statements has lost their marks.
 * One that the source has no way for leads into code that was merged with its own.
 */
#include "tracing.h"

enum { MAX_FOREIGN_MARKS = 64, MAX_WATCHES = 24, NEAR_INSTRUCTIONS = 24 };

static void blame(struct lp_tracing *tracing, const struct lp_arc *suspect, const struct lp_source_statement *statement,
		  enum lp_doubt doubt)
{
	struct lp_traced_statement *traced = lp_traced(tracing, statement);

	traced->doubt = traced->doubt ?: doubt;
	if (!traced->deviations.count || traced->deviations.items[traced->deviations.count - 1] != suspect)
		LP_PUSH(&traced->deviations, suspect);
}

/* Of the route that was found last. Gives its first step, if any. */
static const struct lp_flow_step *blame_route(struct lp_tracing *tracing, const struct lp_arc *suspect,
					      const struct lp_source_place *to)
{
	const struct lp_flow_step *first = NULL;

	LP_EACH_STEP_BACK(step, tracing, to->before)
	{
		if (step->statement && step->statement != to->statement)
			blame(tracing, suspect, step->statement, LP_DOUBT_BYPASSED);
		first = step;
	}
	return first;
}

struct route_steps {
	LP_ITEMS(const struct lp_flow_step *);
};

/* Those that can be taken from the origin on, below the statement `last` and without an effect. */
static void find_silent_steps(const struct lp_tracing *tracing, const struct lp_source_statement *last, uint32_t origin,
			      uint32_t goal, struct route_steps *steps)
{
	LP_SCOPED_FREE bool *is_reached = lp_alloc(tracing->syntax->junction_count, sizeof(bool));

	is_reached[goal] = is_reached[LP_OUTSIDE] = true;
	for (size_t next = 0; next <= steps->count; next++) {
		uint32_t at = next ? steps->items[next - 1]->to : origin;
		struct lp_flow_steps out = lp_steps_from(tracing->syntax, at);

		LP_EACH(step, &out)
			if (!is_reached[at] &&
			    (!step->statement || ((!last || step->statement > last) &&
						  lp_cost_of(tracing, step->statement) < LP_EFFECT_COST)))
				LP_PUSH(steps, step);
		is_reached[at] = true;
	}
}

/* For each junction, the cost of the steps from or to the given one. The caller frees it. */
static uint32_t *find_distances(const struct lp_tracing *tracing, const struct route_steps *steps, uint32_t junction,
				enum lp_direction direction)
{
	uint32_t *distances = lp_alloc(tracing->syntax->junction_count, sizeof(*distances));

	for (uint32_t i = 0; i < tracing->syntax->junction_count; i++)
		distances[i] = i == junction ? 0 : LP_NO_ROUTE;
	for (bool has_changed = true; has_changed;) {
		has_changed = false;
		for (size_t i = 0; i < steps->count; i++) {
			const struct lp_flow_step *step =
				steps->items[direction == LP_FORWARD ? i : steps->count - 1 - i];
			uint32_t *far = &distances[direction == LP_FORWARD ? step->to : step->from];
			uint32_t distance = distances[direction == LP_FORWARD ? step->from : step->to] +
					    lp_cost_of(tracing, step->statement);

			has_changed |= distance < *far;
			*far = LP_MIN(*far, distance);
		}
	}
	return distances;
}

/* Once marks are missing, control may as well have taken a slightly longer way that leaves no trace. */
static void blame_silent_ways(struct lp_tracing *tracing, const struct lp_arc *suspect,
			      const struct lp_source_statement *last, uint32_t origin, const struct lp_source_place *to)
{
	LP_SCOPED_FREE struct route_steps steps = { 0 };

	find_silent_steps(tracing, last, origin, to->before, &steps);

	LP_SCOPED_FREE uint32_t *before = find_distances(tracing, &steps, origin, LP_FORWARD);
	LP_SCOPED_FREE uint32_t *after = find_distances(tracing, &steps, to->before, LP_BACKWARD);

	LP_EACH(it, &steps) {
		const struct lp_flow_step *step = *it;

		if (step->statement && after[origin] != LP_NO_ROUTE &&
		    before[step->from] + after[step->to] <= after[origin] + LP_SHORT_WAY)
			blame(tracing, suspect, step->statement, LP_DOUBT_BYPASSED);
	}
}

/* The source is at `from`, but the code passes the marks of other statements until the two meet again. */
static void follow_foreign(struct lp_tracing *tracing, const struct lp_arc *suspect, const struct lp_source_place *from,
			   uint32_t most_cost)
{
	LP_SCOPED_FREE LP_VECTOR(const struct lp_landmark *) queue = { 0 };

	LP_PUSH(&queue, suspect->to);
	for (size_t next = 0; next < queue.count; next++) {
		const struct lp_source_place *to = lp_place_of(tracing, queue.items[next]);
		uint32_t cost =
			from->after == LP_OUTSIDE && to->statement ? LP_NO_ROUTE : lp_find_way(tracing, from, to);

		if (cost < most_cost) {
			blame_route(tracing, suspect, to);
			blame_silent_ways(tracing, suspect, from->statement, from->after, to);
		}
		if (cost != LP_NO_ROUTE || !to->statement || lp_cost_of(tracing, to->statement) >= most_cost)
			continue;
		blame(tracing, suspect, to->statement, LP_DOUBT_MERGED);

		struct lp_arcs arcs = lp_arcs_from(tracing, queue.items[next]);

		LP_EACH(arc, &arcs)
			if (queue.count < MAX_FOREIGN_MARKS && !LP_CONTAINS(&queue, arc->to))
				LP_PUSH(&queue, arc->to);
	}
}

/* The head of a loop without a test may be marked in each round. */
static bool repeats_head(const struct lp_arc *arc, const struct lp_source_statement *from,
			 const struct lp_source_statement *to)
{
	return from && to && to->kind == LP_STATEMENT_LOOP && (from == to || lp_is_guarded_by(to, from)) &&
	       arc->to->line == to->first->line && arc->to->column == to->first->column;
}

/* If an assignment on one side of a test is passed unseen, two plain sides may be one choice of values. */
static void blame_both_sides(struct lp_tracing *tracing, const struct lp_arc *suspect,
			     const struct lp_source_statement *test, const struct lp_source_place *to)
{
	const struct lp_source_statement *last = test + test->nested_count;
	bool passes_assignment = false;

	LP_EACH_STEP_BACK(step, tracing, to->before)
	{
		const struct lp_source_statement *passed = step->statement;

		if (passed && passed > test && passed <= last && passed->kind == LP_STATEMENT_PLAIN)
			passes_assignment |=
				!lp_statement_may_be_macro(tracing->syntax, passed) && passed->end > passed->first + 1;
	}
	for (const struct lp_source_statement *it = test + 1; it <= last; it++)
		if (it->kind != LP_STATEMENT_PLAIN || it == to->statement)
			return;
	for (const struct lp_source_statement *it = test + 1; passes_assignment && it <= last; it++)
		blame(tracing, suspect, it, LP_DOUBT_BYPASSED);
}

static void check_arc(struct lp_tracing *tracing, const struct lp_arc *arc)
{
	const struct lp_source_place *from = lp_place_of(tracing, arc->from), *to = lp_place_of(tracing, arc->to);
	uint32_t cost = lp_find_way(tracing, from, to);
	const struct lp_flow_step *first =
		tracing->ends[to->before].cost < (cost == LP_NO_ROUTE ? LP_EFFECT_COST : LP_NO_ROUTE)
			? blame_route(tracing, arc, to)
			: NULL;

	if (repeats_head(arc, from->statement, to->statement))
		blame(tracing, arc, to->statement, LP_DOUBT_LOOP_TEST);
	if (cost && cost != LP_NO_ROUTE)
		blame_silent_ways(tracing, arc, from->statement, first->to, to);
	if (cost != LP_NO_ROUTE && from->statement && from->statement->kind == LP_STATEMENT_IF)
		blame_both_sides(tracing, arc, from->statement, to);
	if (cost == LP_NO_ROUTE || (!arc->from && cost >= LP_MARKED_COST))
		follow_foreign(tracing, arc, from, LP_NO_ROUTE);
	for (const struct lp_landmark *mark = arc->to;
	     arc->is_guessed && mark < lp_landmark_from(tracing->marks, arc->to->node + 1); mark++)
		if (lp_is_guarded_by(from->statement, lp_place_of(tracing, mark)->statement))
			blame(tracing, arc, lp_place_of(tracing, mark)->statement, LP_DOUBT_MERGED);
}

static bool has_code_in_block(const struct lp_tracing *tracing, const struct lp_landmark *mark)
{
	const struct lp_source_statement *statement = lp_place_of(tracing, mark)->statement;
	struct lp_extent block = { mark->block->first->instruction.address,
				   mark->block->last->instruction.address + 1 };
	struct lp_rows rows = lp_unit_rows_in(tracing->marks->body->unit, block);

	return LP_ANY(row, &rows,
		      row->is_last && row->file_number == mark->row->file_number &&
			      row->line >= statement->first->line && row->line <= statement->end[-1].line);
}

/* A test that became a choice of values may have no instruction, but then one of its sides has, without a mark. */
static bool has_unmarked_side(const struct lp_tracing *tracing, const struct lp_landmark *mark)
{
	const struct lp_source_statement *test = lp_place_of(tracing, mark)->statement;
	const struct lp_node *first = mark->node - LP_MIN(mark->node - mark->block->first, NEAR_INSTRUCTIONS),
			     *last = mark->node + LP_MIN(mark->block->last - mark->node, NEAR_INSTRUCTIONS);

	for (const struct lp_node *node = first; test->kind == LP_STATEMENT_IF && node <= last; node++) {
		const struct lp_source_statement *side = lp_owner_of(tracing, node);

		if (!side || side <= test || side > test + test->nested_count)
			continue;

		const struct lp_landmark *own = lp_landmark_from(tracing->marks, first),
					 *end = lp_landmark_from(tracing->marks, last + 1);

		while (own < end && lp_place_of(tracing, own)->statement != side)
			own++;
		if (own == end)
			return true;
	}
	return false;
}

static bool takes_side(struct lp_tracing *tracing, const struct lp_arc *arc, const struct lp_flow_step *side)
{
	const struct lp_source_place *from = lp_place_of(tracing, arc->from), *to = lp_place_of(tracing, arc->to);
	const struct lp_flow_step *first = NULL;

	if (to->statement == from->statement && arc->to != arc->from)
		return true;
	if (lp_find_way(tracing, from, to) == LP_NO_ROUTE)
		return false;
	LP_EACH_STEP_BACK(step, tracing, to->before)
	first = step;
	if (!first)
		return side->statement == to->statement;
	return side == first || (!side->statement && !lp_find_route(tracing, side->to, first->to));
}

static bool is_odd(struct lp_tracing *tracing, const struct lp_arc *arc)
{
	return lp_find_way(tracing, lp_place_of(tracing, arc->from), lp_place_of(tracing, arc->to));
}

/* A test that is marked only once, and has no branch of its own, may share that of the next. */
static void check_combined(struct lp_tracing *tracing, const struct lp_arc *arc)
{
	const struct lp_landmark *next = arc->to, *end = lp_landmark_from(tracing->marks, arc->from->block->last + 1);

	while (!arc->via && next && next < end && lp_place_of(tracing, next)->statement &&
	       lp_place_of(tracing, next)->statement->kind != LP_STATEMENT_IF && next->node == arc->from->node)
		next++;
	if (arc->via || !next || next == end || next->node != arc->from->node ||
	    !lp_place_of(tracing, next)->statement || !has_code_in_block(tracing, next) ||
	    LP_ANY(other, tracing->marks, other != arc->from && lp_is_same_place(other, arc->from)))
		return;
	for (const struct lp_landmark *mark = arc->to; mark <= next; mark++)
		blame(tracing, arc, lp_place_of(tracing, mark)->statement, LP_DOUBT_MERGED);
}

/* A test without code was decided in advance. One with code that does not lead to a side has lost that side's marks. */
static void check_test(struct lp_tracing *tracing, const struct lp_landmark *mark)
{
	const struct lp_landmarks *marks = tracing->marks;
	bool is_whole =
		marks->body->routine && lp_routine_root(marks->function) == lp_routine_root(marks->body->routine);
	const struct lp_source_statement *test = lp_place_of(tracing, mark)->statement;
	struct lp_flow_steps sides = lp_steps_from(tracing->syntax, test->to);
	struct lp_arcs arcs = lp_arcs_from(tracing, mark);
	bool has_odd_arc = LP_ANY(arc, &arcs, is_odd(tracing, arc));

	if (arcs.count < 2 && !has_code_in_block(tracing, mark) && !has_unmarked_side(tracing, mark) &&
	    !(has_odd_arc && arcs.items->to && arcs.items->to->node != mark->node)) {
		if (is_whole && arcs.count)
			check_combined(tracing, arcs.items);
		return;
	}
	LP_EACH(side, &sides) {
		if (lp_cost_of(tracing, side->statement) == LP_EFFECT_COST ||
		    LP_ANY(arc, &arcs, takes_side(tracing, arc, side)))
			continue;
		LP_EACH(arc, &arcs) {
			const struct lp_source_place *to = lp_place_of(tracing, arc->to);
			const struct lp_source_place lost = { test, side->to, side->to };

			if (has_odd_arc && !is_odd(tracing, arc))
				continue;
			if (side->statement)
				blame(tracing, arc, side->statement, LP_DOUBT_BYPASSED);
			if (test->kind == LP_STATEMENT_IF || lp_find_way(tracing, &lost, to) != LP_NO_ROUTE)
				follow_foreign(tracing, arc, &lost, LP_EFFECT_COST);
		}
	}
}

/* The head of a function that was split leaves the rest to its .part, which starts in the middle. */
void lp_find_deviations(struct lp_resolver *resolver, struct lp_tracing *tracing)
{
	bool is_part = lp_body_role(resolver, tracing->marks->body) == LP_ROLE_PART;
	bool is_head = lp_calls_own_part(resolver, tracing->marks);

	lp_tracing_take_arcs(tracing);
	LP_EACH(arc, &tracing->arcs)
		if (arc->from ? !is_head || lp_place_of(tracing, arc->to)->statement : !is_part)
			check_arc(tracing, arc);
	LP_EACH(mark, tracing->marks) {
		const struct lp_source_place *place = lp_place_of(tracing, mark);

		if (!is_head && place->statement && place->before != place->after &&
		    (place->statement->kind == LP_STATEMENT_IF || place->statement->kind == LP_STATEMENT_SWITCH))
			check_test(tracing, mark);
	}
}

struct watch_search {
	const struct lp_body *body;
	const struct lp_block *origin; /* of the arc; NULL for outside */
	bool *is_reached;	       /* from there, without surely passing a mark */
	bool *is_seen;
	struct lp_starts *watches;
	struct lp_arena *arena;
};

static void push_watch(struct watch_search *search, const struct lp_block *from, const struct lp_block *to)
{
	struct lp_start watch = { .place = lp_place_at(LP_SITE_LINE, search->body, to->first->instruction.address) };

	if (from && to->predecessors.count > 1)
		watch.edges = (struct lp_edge_set){ to, { lp_arena_copy(search->arena, &from, sizeof(from)), 1 } };
	LP_PUSH(search->watches, watch);
}

/* Of the edge, or without `from` of all of `to`. Where paths from elsewhere take it too, those before it tell more. */
static void find_watches_before(struct watch_search *search, const struct lp_block *from, const struct lp_block *to)
{
	const struct lp_block *block = from ?: to;

	if (!search->origin || block->predecessors.count < 2 || lp_block_dominates(search->origin, block)) {
		push_watch(search, from, to);
		return;
	}
	if (search->is_seen[block->number] || search->watches->count > MAX_WATCHES)
		return;
	search->is_seen[block->number] = true;
	LP_EACH(before, &block->predecessors)
		if (*before == search->origin || search->is_reached[(*before)->number])
			find_watches_before(search, *before, block);
}

bool lp_find_watches(struct lp_resolver *resolver, const struct lp_tracing *tracing, const struct lp_arc *arc,
		     struct lp_starts *watches)
{
	const struct lp_blocks *blocks = tracing->marks->blocks;
	LP_SCOPED_FREE bool *has_mark = lp_alloc(blocks->count, sizeof(bool));
	LP_SCOPED_FREE bool *is_reached = lp_alloc(blocks->count, sizeof(bool));
	LP_SCOPED_FREE bool *is_seen = lp_alloc(blocks->count, sizeof(bool));
	struct watch_search search = {
		tracing->marks->body,	arc->from ? arc->from->block : NULL, is_reached, is_seen, watches,
		&resolver->sites->arena
	};

	LP_EACH(mark, tracing->marks)
		has_mark[mark->block->number] |= mark->node != mark->block->first;
	if (search.origin)
		lp_blocks_reach(search.origin, LP_FORWARD, has_mark, is_reached);
	LP_EACH(block, blocks)
		is_reached[block->number] &= !has_mark[block->number];
	if (arc->to)
		find_watches_before(&search, arc->via, arc->to->block);
	else
		LP_EACH(block, blocks)
			if (block->is_exit && !lp_block_is_dead_end(block) &&
			    (block == search.origin || is_reached[block->number]))
				find_watches_before(&search, NULL, block);
	return watches->count <= MAX_WATCHES;
}
