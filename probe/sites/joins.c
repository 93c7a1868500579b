/*
 * gcc writes a statement's mark even if no instruction follows in its block, as for many a `break` or `return`. The
 * mark then has the address of the next block, which other paths enter too. The statement before it tells its own from
 * theirs.
 */
#include "../points/resolver.h"
#include "internal/base/map.h"

struct join {
	struct lp_code *code;
	const struct lp_statement *mark;
	const struct lp_graph *graph;
	const struct lp_node *node;
	const struct lp_row *first;   /* of the statements of the mark's block that start at this address */
	const struct lp_row *earlier; /* the statement before that one */
};

/* The statements of one block start in one column. NULL if one of another block comes first. */
static const struct lp_row *first_of_block(const struct lp_statement *mark)
{
	const struct lp_row *first = mark->row;

	for (const struct lp_row *row; (row = lp_last_mark_at(mark, first->address, first)); first = row)
		if (row->line > first->line || (row->line < first->line && row->column != mark->row->column))
			return NULL;
	return first;
}

/* The leftmost mark of the nearest line above. */
static const struct lp_row *statement_above(const struct lp_body *body, const struct lp_row *mark)
{
	const struct lp_row *above = NULL;

	LP_EACH(extent, &body->extents) {
		struct lp_rows rows = lp_unit_rows_in(body->unit, *extent);

		LP_EACH(row, &rows)
			if (row->is_statement && row->file_number == mark->file_number && row->line < mark->line &&
			    (!above || row->line > above->line ||
			     (row->line == above->line && row->column < above->column)))
				above = row;
	}
	return above;
}

static bool is_on_line(const struct lp_row *row, const struct lp_row *mark)
{
	return row->line == mark->line && row->file_number == mark->file_number;
}

static bool find_join(struct lp_code *code, const struct lp_statement *mark, struct join *join)
{
	struct lp_rows rows = lp_rows_at(mark->body, mark->row->address);

	/* Where the line has an instruction of its own, whatever comes to it runs the line. */
	if (!rows.count || is_on_line(&rows.items[rows.count - 1], mark->row))
		return false;
	*join = (struct join){ .code = code, .mark = mark, .graph = lp_code_graph(code, mark->body) };
	join->node = lp_graph_at(join->graph, mark->row->address);
	join->first = join->node && join->node->predecessors.count > 1 ? first_of_block(mark) : NULL;
	join->earlier = join->first ? statement_above(mark->body, join->first) : NULL;
	return join->earlier && join->earlier->column == mark->row->column;
}

/* The last statements of the function on the paths that come by one instruction. */
struct origins {
	bool is_unclear;
	bool has_earlier; /* the one before the mark's */
	bool has_above, has_below;
};

static void note_origin(const struct join *join, const struct lp_row *row, struct origins *origins)
{
	if (row->line == join->earlier->line)
		origins->has_earlier = true;
	else if (row->line < join->earlier->line)
		origins->has_above = true;
	else if (row->line > join->mark->row->line)
		origins->has_below = true;
	else
		origins->is_unclear = true;
}

static struct origins origins_by(const struct join *join, const struct lp_node *approach)
{
	LP_SCOPED_FREE struct lp_row_list marks = { 0 };
	struct origins origins = { .is_unclear = !lp_find_last_marks(join->code, join->mark, approach, &marks) };

	LP_EACH(row, &marks)
		note_origin(join, *row, &origins);
	return origins;
}

static bool has_instruction_just_before(const struct join *join)
{
	const struct lp_node *start = join->node - 1;

	while (!start->is_jumped_to && start->predecessors.count && start[-1].successors.count == 1)
		start--;

	struct lp_rows rows = lp_unit_rows_in(
		join->mark->body->unit, (struct lp_extent){ start->instruction.address, join->mark->row->address });

	LP_EACH(row, &rows)
		if (row->is_last && is_on_line(row, join->mark->row))
			return true;
	return false;
}

/* False unless it is clear that some of the paths to the join do not run the statement. */
static bool find_own_approaches(const struct join *join, struct lp_addresses *own)
{
	bool falls_in = false, has_above = false, has_below = false;

	LP_EACH(number, &join->node->predecessors) {
		const struct lp_node *node = &join->graph->items[*number];
		struct origins origins = origins_by(join, node);

		if (origins.is_unclear || node == join->node)
			return false;
		if (origins.has_earlier)
			LP_PUSH(own, node->instruction.address);
		falls_in |= origins.has_earlier && node + 1 == join->node;
		has_above |= !origins.has_earlier && origins.has_above;
		has_below |= !origins.has_earlier && origins.has_below;
	}
	if (!own->count || (!has_above && !has_below) ||
	    lp_routine_has_label(join->mark->owner, join->earlier->line + 1, join->mark->row->line))
		return false;
	/* Lines between the two statements may hold an `else` or a `case`, by which a path from above comes rightly. */
	return join->earlier->line + 1 == join->first->line ||
	       (falls_in && (!has_above || has_instruction_just_before(join)));
}

static bool can_stand_in(struct lp_resolver *resolver, const struct lp_graph *graph, const struct lp_node *node)
{
	const struct lp_instruction *approach = &node->instruction;
	bool changes_nothing = approach->flow == LP_FLOW_JUMP || approach->is_inert;

	if (resolver->options->reads_nothing)
		return (changes_nothing || approach->flow == LP_FLOW_NEXT) &&
		       lp_counting_stand_in(resolver->code, graph, node);
	return changes_nothing && !lp_code_refusal(resolver->code, approach);
}

static bool add_at_approaches(struct lp_resolver *resolver, const struct lp_place *place, const struct join *join,
			      const struct lp_addresses *own)
{
	LP_EACH(address, own)
		if (!can_stand_in(resolver, join->graph, lp_graph_at(join->graph, *address)))
			return false;
	LP_EACH(address, own)
		lp_add_site_on(resolver, place, *address);
	return true;
}

bool lp_add_join_site(struct lp_resolver *resolver, const struct lp_place *place, const struct lp_statement *mark)
{
	LP_SCOPED_FREE struct lp_addresses own = { 0 };
	struct lp_arena *arena = &resolver->sites->arena;
	struct join join;

	if (!lp_is_statement_mark(mark) || place->is_at_entry || !find_join(resolver->code, mark, &join) ||
	    !find_own_approaches(&join, &own))
		return false;
	if (add_at_approaches(resolver, place, &join, &own))
		return true;

	struct lp_place at_join = *place;

	at_join.stays_in_block = true;

	struct lp_site *site = lp_add_site(resolver, &at_join);

	if (site)
		site->join =
			(struct lp_join){ place->address,
					  lp_arena_copy(arena, own.items, own.count * sizeof(*own.items)), own.count };
	return true;
}
