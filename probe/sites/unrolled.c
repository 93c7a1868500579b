/*
 * LLVM leaves no sign of having unrolled or peeled a loop. Each further round of a line then looks like the rest of
 * its first, except that it repeats what the first did.
 */
#include "../points/resolver.h"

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

void lp_add_repeated_rows(struct lp_code *code, struct lp_statements *starts, size_t first_start)
{
	for (size_t i = first_start, count = starts->count; i < count; i++) {
		struct lp_statement start = starts->items[i];

		/* A stand-in for an inlined call is no row of the table. */
		if (!start.owner || !start.row->is_last || !start.row->column ||
		    !lp_unit_habits(start.body->unit)->hides_unrolling)
			continue;
		LP_EACH(extent, &start.body->extents)
			if (extent->from <= start.row->address && start.row->address < extent->to)
				add_rounds_of(&(struct rounds){ lp_code_graph(code, start.body), starts, first_start },
					      start, lp_unit_rows_in(start.body->unit, *extent));
	}
}

/* The row of the line table at a statement, which may be a stand-in for an inlined call. */
static const struct lp_row *table_row(const struct lp_statement *statement)
{
	struct lp_rows rows = lp_rows_at(statement->body, statement->row->address);

	return rows.count ? &rows.items[rows.count - 1] : statement->row;
}

static bool is_only_calls(const struct lp_statements *rows)
{
	LP_EACH(statement, rows)
		if (statement->row->is_last)
			return false;
	return true;
}

/* A line that only calls an inlined function has a round wherever a piece of the callee repeats its first. */
static void add_rounds_of_call(struct lp_code *code, struct rounds *rounds, struct lp_statement start,
			       const struct lp_statements *rows)
{
	LP_SCOPED_FREE struct lp_statements entries = { 0 };

	LP_PUSH(&entries,
		{ table_row(&start), start.file, start.body, lp_body_innermost_at(start.body, start.row->address) });
	lp_add_repeated_rows(code, &entries, 0);
	LP_EACH(entry, &entries)
		LP_EACH(piece, rows)
			if (piece->row->address == entry->row->address && piece->row->column == start.row->column &&
			    !is_start(rounds, piece->row->address))
				LP_PUSH(rounds->starts, *piece);
}

/* Marks what control reaches from a start before it passes the test of a line above, as that of a loop is. */
static void mark_round(const struct lp_graph *graph, const struct lp_statement *start, bool *is_in_round)
{
	const struct lp_node *node = lp_graph_at(graph, start->row->address);
	LP_SCOPED_FREE struct lp_node_numbers pending = { 0 };

	if (node)
		LP_PUSH(&pending, node - graph->items);
	while (pending.count) {
		uint32_t number = pending.items[--pending.count];

		if (is_in_round[number])
			continue;
		is_in_round[number] = true;
		if (!lp_is_earlier_test(start, &graph->items[number]))
			LP_EACH(next, &graph->items[number].successors)
				LP_PUSH(&pending, *next);
	}
}

static bool is_like_a_start(const struct rounds *rounds, const struct lp_statement *statement)
{
	for (size_t i = rounds->first_start; i < rounds->starts->count; i++) {
		const struct lp_statement *start = &rounds->starts->items[i];

		if (start->row->column == statement->row->column &&
		    is_same_position(table_row(start), table_row(statement)) &&
		    is_same_operation(rounds->graph, start->row, statement->row))
			return true;
	}
	return false;
}

/* Where the number of rounds is not known, the loop's test stands between them. */
static void add_rounds_after_tests(struct rounds *rounds, const struct lp_statements *rows)
{
	LP_SCOPED_FREE bool *is_in_round = NULL;

	LP_EACH(statement, rows) {
		const struct lp_node *node = lp_graph_at(rounds->graph, statement->row->address);

		if (!node || is_start(rounds, statement->row->address) || !is_like_a_start(rounds, statement))
			continue;
		if (!is_in_round) {
			is_in_round = lp_alloc(rounds->graph->count, sizeof(bool));
			for (size_t i = rounds->first_start; i < rounds->starts->count; i++)
				mark_round(rounds->graph, &rounds->starts->items[i], is_in_round);
		}
		if (!is_in_round[node - rounds->graph->items])
			mark_round(rounds->graph, LP_PUSH(rounds->starts, *statement), is_in_round);
	}
}

void lp_add_unrolled_rounds(struct lp_resolver *resolver, const struct lp_statements *rows,
			    struct lp_statements *starts, size_t first_start)
{
	const struct lp_body *body = rows->items->body;

	lp_add_repeated_rows(resolver->code, starts, first_start);
	if (rows->count == 1 || !rows->items->owner || !lp_unit_habits(body->unit)->hides_unrolling)
		return;

	struct rounds rounds = { lp_code_graph(resolver->code, body), starts, first_start };

	for (size_t i = first_start, count = is_only_calls(rows) ? starts->count : 0; i < count; i++)
		add_rounds_of_call(resolver->code, &rounds, starts->items[i], rows);
	add_rounds_after_tests(&rounds, rows);
	lp_add_strides(resolver, starts, first_start);
}
