/*
 * LLVM leaves no sign of having unrolled or peeled a loop. Each further round of a line then looks like the rest of
 * its first, except that it repeats what the first did.
 */
#include "resolver.h"

struct rounds {
	const struct lp_graph *graph;
	struct lp_statements *starts;
	size_t first_start; /* those before it are another copy's */
};

static bool is_start(const struct rounds *rounds, uint64_t address)
{
	for (size_t i = rounds->first_start; i < rounds->starts->count; i++)
		if (rounds->starts->items[i].row->address == address)
			return true;
	return false;
}

static bool is_same_position(const struct lp_row *a, const struct lp_row *b)
{
	return a->line == b->line && a->column == b->column && a->file_number == b->file_number;
}

/* Code of the same place in the source, and then of the same other place. */
static bool repeats(struct lp_rows rows, const struct lp_row *row, const struct lp_row *start)
{
	const struct lp_row *last = &rows.items[rows.count - 1];

	return row->is_statement && is_same_position(row, start) && row < last && start < last && start[1].line &&
	       is_same_position(&row[1], &start[1]);
}

static bool is_same_operation(const struct lp_graph *graph, const struct lp_row *a, const struct lp_row *b)
{
	const struct lp_node *first = lp_graph_at(graph, a->address), *second = lp_graph_at(graph, b->address);

	return first && second && first->instruction.operation == second->instruction.operation;
}

static bool is_often_repeated(struct lp_rows rows, const struct lp_statement *start)
{
	enum { MORE_THAN_CHANCE = 3 };
	size_t count = 0;

	LP_EACH(row, &rows)
		count += repeats(rows, row, start->row) &&
			 lp_body_innermost_at(start->body, row->address) == start->owner;
	return count >= MORE_THAN_CHANCE;
}

static bool has_line_above(const struct lp_statement *statement, uint64_t address)
{
	struct lp_rows rows = lp_rows_at(statement->body, address);

	LP_EACH(row, &rows)
		if (row->line && row->line < statement->row->line && row->file_number == statement->row->file_number)
			return lp_body_innermost_at(statement->body, address) == statement->owner;
	return false;
}

/* Whether control can go round by the row without passing a start, in a loop that begins above the line. */
static bool is_in_loop_of_its_own(const struct rounds *rounds, const struct lp_statement *statement)
{
	const struct lp_graph *graph = rounds->graph;
	const struct lp_node *node = lp_graph_at(graph, statement->row->address);
	LP_SCOPED_FREE struct lp_node_numbers barriers = { 0 };

	for (size_t i = rounds->first_start; i < rounds->starts->count; i++) {
		const struct lp_node *start = lp_graph_at(graph, rounds->starts->items[i].row->address);

		if (start)
			LP_PUSH(&barriers, start - graph->items);
	}

	LP_SCOPED_FREE bool *is_in_loop = node ? lp_graph_loop_through(graph, node, &barriers) : NULL;

	for (size_t i = 0; is_in_loop && i < graph->count; i++)
		if (is_in_loop[i] && has_line_above(statement, graph->items[i].instruction.address))
			return true;
	return false;
}

static void add_rounds_of(struct rounds *rounds, struct lp_statement start, struct lp_rows rows)
{
	bool is_pattern = is_often_repeated(rows, &start);

	LP_EACH(row, &rows) {
		struct lp_statement again = { row, start.file, start.body, start.owner };

		if (!row->is_statement || !is_same_position(row, start.row) || is_start(rounds, row->address) ||
		    lp_body_innermost_at(start.body, row->address) != start.owner)
			continue;
		if ((repeats(rows, row, start.row) &&
		     (is_pattern || is_same_operation(rounds->graph, row, start.row))) ||
		    is_in_loop_of_its_own(rounds, &again))
			LP_PUSH(rounds->starts, again);
	}
}

void lp_add_unrolled_rounds(struct lp_code *code, struct lp_statements *starts, size_t first_start)
{
	for (size_t i = first_start, count = starts->count; i < count; i++) {
		struct lp_statement start = starts->items[i];

		/* A stand-in for an inlined call is no row of the table. */
		if (!start.owner || !start.row->is_last || !start.row->column || lp_unit_is_from_gcc(start.body->unit))
			continue;
		LP_EACH(extent, &start.body->extents)
			if (extent->from <= start.row->address && start.row->address < extent->to)
				add_rounds_of(&(struct rounds){ lp_code_graph(code, start.body), starts, first_start },
					      start, lp_unit_rows_in(start.body->unit, *extent));
	}
}
