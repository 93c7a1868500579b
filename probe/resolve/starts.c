/*
 * One hit per execution. A line has many rows: its statement's code is scattered, it may hold several statements, and
 * loops and branches get duplicated. This keeps the rows where the first statement starts, one in each duplicate.
 */
#include "internal/base/map.h"
#include "resolver.h"

struct nodes {
	LP_ITEMS(uint32_t);
};

static bool is_same_statement(const struct lp_row *a, const struct lp_row *b)
{
	return a->line == b->line && a->column == b->column && a->file_number == b->file_number;
}

enum verdict { UNDECIDED, CONTINUES, STARTS };

/* What the marks at an address, from the one before `end` backwards, say about the statement. */
static enum verdict judge_marks(const struct lp_statement *statement, uint64_t address, const struct lp_row *end)
{
	struct lp_rows rows = lp_unit_rows_in(statement->body->unit, (struct lp_extent){ address, address + 1 });
	const struct lp_row *own = statement->row;

	for (size_t i = end ? (size_t)(end - rows.items) : rows.count; i--;) {
		struct lp_statement other = { .row = &rows.items[i], .file = statement->file, .body = statement->body };

		if (!other.row->is_statement || other.row->file_number != own->file_number ||
		    !lp_statement_find_owner(&other) ||
		    lp_routine_root(other.owner) != lp_routine_root(statement->owner))
			continue;
		return is_same_statement(other.row, own) && other.row != own ? CONTINUES : STARTS;
	}
	return UNDECIDED;
}

/*
 * The statements of a macro all have its position. Such a mark continues the line if, whichever way control came,
 * the function's mark before it was the same. Between two duplicates there is a mark of the loop.
 */
static bool mark_continues(const struct lp_graph *graph, const struct lp_statement *statement)
{
	const struct lp_node *start = lp_graph_at(graph, statement->row->address);
	enum verdict verdict = judge_marks(statement, statement->row->address, statement->row);
	LP_SCOPED_FREE struct nodes pending = { 0 };
	LP_SCOPED(lp_map) seen = { 0 };
	bool is_new, met_same = false;

	if (verdict != UNDECIDED || !start)
		return verdict == CONTINUES;
	LP_PUSH(&pending, start - graph->items);
	while (pending.count) {
		const struct lp_node *node = &graph->items[pending.items[--pending.count]];

		if (node == graph->entry)
			return false;
		LP_EACH(number, &node->predecessors) {
			lp_map_insert(&seen, number, sizeof(*number), &is_new);
			if (!is_new)
				continue;
			verdict = &graph->items[*number] == start
					  ? UNDECIDED
					  : judge_marks(statement, graph->items[*number].instruction.address, NULL);
			if (verdict == STARTS)
				return false;
			met_same |= verdict == CONTINUES;
			if (verdict == UNDECIDED)
				LP_PUSH(&pending, *number);
		}
	}
	return met_same;
}

static void choose_marks(struct lp_resolver *resolver, const struct lp_statements *rows, unsigned int column,
			 struct lp_statements *starts)
{
	size_t candidates = 0;

	LP_EACH(statement, rows)
		candidates += statement->row->column == column;
	LP_EACH(statement, rows)
		if (statement->row->column == column &&
		    (candidates == 1 || !mark_continues(lp_code_graph(resolver->code, statement->body), statement)))
			LP_PUSH(starts, *statement);
}

enum { IS_ROW = 1, IS_REACHED = 2 };

static bool is_dead_end(struct lp_code *code, const struct lp_node *node)
{
	/* Only where something else leads to what follows is there reason to doubt that a call returns. */
	return node->instruction.flow == LP_FLOW_CALL && node->successors.count &&
	       (node[1].is_jumped_to || node[1].instruction.is_inert) &&
	       lp_code_never_returns(code, &node->instruction);
}

/* Marks the nodes that control can reach from one without going on past a row. */
static void spread(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *from, uint8_t *states)
{
	LP_SCOPED_FREE struct nodes pending = { 0 };

	states[from - graph->items] |= IS_REACHED;
	LP_PUSH(&pending, from - graph->items);
	while (pending.count) {
		uint32_t number = pending.items[--pending.count];

		if ((states[number] & IS_ROW) || is_dead_end(code, &graph->items[number]))
			continue;
		LP_EACH(next, &graph->items[number].successors)
			if (!(states[*next] & IS_REACHED)) {
				states[*next] |= IS_REACHED;
				LP_PUSH(&pending, *next);
			}
	}
}

/* Without marks, the start is the row that control gets to first. */
static void choose_first_reached(struct lp_resolver *resolver, const struct lp_statements *rows,
				 struct lp_statements *starts)
{
	const struct lp_graph *graph = rows->count > 1 ? lp_code_graph(resolver->code, rows->items->body) : NULL;
	LP_SCOPED_FREE uint8_t *states = graph && graph->entry ? lp_alloc(graph->count, 1) : NULL;
	size_t known = starts->count;
	const struct lp_node *node;

	if (states) {
		LP_EACH(statement, rows)
			if ((node = lp_graph_at(graph, statement->row->address)))
				states[node - graph->items] = IS_ROW;
		spread(resolver->code, graph, graph->entry, states);
		LP_EACH(other, graph)
			if (graph->has_unknown_jumps && !other->predecessors.count)
				spread(resolver->code, graph, other, states);
		LP_EACH(statement, rows)
			if ((node = lp_graph_at(graph, statement->row->address)) &&
			    (states[node - graph->items] & IS_REACHED)) {
				states[node - graph->items] = 0;
				LP_PUSH(starts, *statement);
			}
	}
	/* No jump leads to a catch block. */
	if (starts->count == known)
		LP_PUSH(starts, rows->items[0]);
}

static bool is_statement(const struct lp_statement *statement)
{
	return statement->row->is_statement;
}

static bool is_mark(const struct lp_statement *statement)
{
	return statement->row->is_statement && statement->owner && lp_unit_marks_statements(statement->body->unit);
}

/* Marks cannot always be told apart by copy, and need not be. */
static const void *group_of(const struct lp_statement *statement)
{
	return is_mark(statement) || !statement->owner ? (const void *)statement->body : statement->owner;
}

/* Of a line that holds several functions, such as a lambda and its parent, the leftmost counts. */
static bool is_same_function(struct lp_routine *a, struct lp_routine *b)
{
	if (!a || !b)
		return true;

	struct lp_position first = lp_routine_definition(a), second = lp_routine_definition(b);

	return first.line == second.line && first.column == second.column;
}

/* Rows that start a statement come first, but gcc loses some marks, and then any instruction of the line must do. */
static bool goes_before(const struct lp_statement *a, const struct lp_statement *b, bool is_column_given)
{
	bool (*is_start)(const struct lp_statement *) = is_column_given ? is_mark : is_statement;

	if (is_start(a) != is_start(b))
		return is_start(a);
	return a->row->column - 1u < b->row->column - 1u; /* 0 is for unknown, and comes last */
}

static bool is_like(const struct lp_statement *statement, const struct lp_statement *leftmost, bool is_column_given)
{
	if (!is_same_function(statement->owner, leftmost->owner))
		return false;
	if (is_column_given)
		return statement->row->column == leftmost->row->column && is_mark(statement) == is_mark(leftmost);
	return is_statement(statement) == is_statement(leftmost);
}

void lp_find_starts(struct lp_resolver *resolver, const struct lp_statements *line, struct lp_statements *starts)
{
	unsigned int column = resolver->point->source_column;
	LP_SCOPED(lp_map) groups = LP_MAP_OF(struct lp_statements);
	const struct lp_statement *leftmost = NULL;

	LP_EACH(statement, line)
		if (statement->row->column >= column && (!leftmost || goes_before(statement, leftmost, column)))
			leftmost = statement;
	LP_EACH(statement, line) {
		const void *group = group_of(statement);
		struct lp_statements *rows = leftmost && is_like(statement, leftmost, column)
						     ? lp_map_insert(&groups, &group, sizeof(group), NULL)
						     : NULL;

		if (rows)
			LP_PUSH(rows, *statement);
	}
	LP_EACH(value, &groups.values) {
		struct lp_statements *rows = *value;

		if (is_mark(rows->items))
			choose_marks(resolver, rows, leftmost->row->column, starts);
		else
			choose_first_reached(resolver, rows, starts);
		LP_RELEASE(rows);
	}
}
