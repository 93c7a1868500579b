/*
 * One hit per execution. A line has many rows: its statement's code is scattered, it may hold several statements, and
 * loops and branches get duplicated. This keeps the rows where the first statement starts, one in each duplicate.
 */
#include "internal/base/map.h"
#include "resolver.h"

struct nodes {
	LP_ITEMS(uint32_t);
};

static bool is_dead_end(struct lp_code *code, const struct lp_node *node)
{
	/* Only where something else leads to what follows is there reason to doubt that a call returns. */
	return node->instruction.flow == LP_FLOW_CALL && node->successors.count &&
	       (node[1].is_jumped_to || node[1].instruction.is_inert) &&
	       lp_code_never_returns(code, &node->instruction);
}

/* Of two in one file. Each unit has a DIE of its own for a header's function, and LTO mixes their copies. */
static bool is_same_function(struct lp_routine *a, struct lp_routine *b)
{
	if (!a || !b)
		return true;

	struct lp_position first = lp_routine_definition(a), second = lp_routine_definition(b);

	return first.line == second.line && first.column == second.column;
}

/* A walk along the control flow from one mark to the next statement of the same function. */
struct walk {
	const struct lp_graph *graph;
	const struct lp_statements *marks; /* of the line's first statement, by address and view */
	const struct lp_statement *from;
	bool *is_reached; /* for each of them */
};

static int row_to_statement(const void *row, const void *statement)
{
	return LP_COMPARE((uintptr_t)row, (uintptr_t)((const struct lp_statement *)statement)->row);
}

/* Notes the line's marks at an address, after the given row if any. False if another statement starts there. */
static bool pass_marks(struct walk *walk, uint64_t address, const struct lp_row *after)
{
	const struct lp_statement *from = walk->from;
	struct lp_rows rows = lp_unit_rows_in(from->body->unit, (struct lp_extent){ address, address + 1 });

	LP_EACH(row, &rows) {
		struct lp_statement other = { .row = row, .file = from->file, .body = from->body };

		if ((after && row <= after) || !row->is_statement || row->file_number != from->row->file_number)
			continue;

		const struct lp_statement *same =
			bsearch(row, walk->marks->items, walk->marks->count, sizeof(*same), row_to_statement);

		if (same)
			walk->is_reached[same - walk->marks->items] = true;
		else if (lp_statement_find_owner(&other) && other.owner && is_same_function(other.owner, from->owner))
			return false;
	}
	return true;
}

static void walk_from_mark(struct lp_code *code, struct walk *walk)
{
	const struct lp_node *start = lp_graph_at(walk->graph, walk->from->row->address);
	LP_SCOPED_FREE struct nodes pending = { 0 };
	LP_SCOPED(lp_map) seen = { 0 };
	const struct lp_node *merger = lp_jump_to_same_marks(walk->graph, walk->from->body, walk->from->row);
	bool is_new;

	/* What stands there is a start, which other paths share. */
	if (merger) {
		uint32_t target = lp_graph_at(walk->graph, merger->instruction.target) - walk->graph->items;

		lp_map_insert(&seen, &target, sizeof(target), NULL);
	}
	if (start && pass_marks(walk, start->instruction.address, walk->from->row))
		LP_PUSH(&pending, start - walk->graph->items);
	while (pending.count) {
		const struct lp_node *node = &walk->graph->items[pending.items[--pending.count]];

		if (is_dead_end(code, node))
			continue;
		LP_EACH(number, &node->successors) {
			lp_map_insert(&seen, number, sizeof(*number), &is_new);
			if (is_new && pass_marks(walk, walk->graph->items[*number].instruction.address, NULL))
				LP_PUSH(&pending, *number);
		}
	}
}

/* A start and the marks that continue it at the same address. */
static size_t run_length(const struct lp_statements *marks, const bool *continues, size_t start)
{
	size_t end = start + 1;

	while (end < marks->count && continues[end] &&
	       marks->items[end].row->address == marks->items[start].row->address)
		end++;
	return end - start;
}

/*
 * The statements of a macro all have its position, so a mark that follows another with no other statement of the
 * function between them only continues the line. Between two duplicates there is a mark of the loop.
 */
static void choose_marks(struct lp_resolver *resolver, const struct lp_statements *marks, struct lp_statements *starts)
{
	LP_SCOPED_FREE bool *continues = lp_alloc(marks->count, sizeof(bool));

	for (size_t i = 0; marks->count > 1 && i < marks->count; i++) {
		if (continues[i])
			continue;
		walk_from_mark(resolver->code, &(struct walk){ lp_code_graph(resolver->code, marks->items->body), marks,
							       &marks->items[i], continues });
		continues[i] = false;
	}

	/* Duplicates of a macro open alike. A far shorter opening is a later statement of it that gcc moved away. */
	size_t longest = 0;

	for (size_t i = 0; i < marks->count; i++)
		longest = LP_MAX(longest, continues[i] ? 0 : run_length(marks, continues, i));
	for (size_t i = 0; i < marks->count; i++)
		if (!continues[i] && 2 * run_length(marks, continues, i) >= longest)
			LP_PUSH(starts, marks->items[i]);
}

enum { IS_ROW = 1, IS_REACHED = 2 };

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

/* A `break` may be a jump to a nop of the same line, which other paths share. The nop sees them all. */
static bool leads_to_start(const struct lp_graph *graph, const struct lp_node *node, const uint8_t *states)
{
	const uint32_t *next = node->successors.items;

	return node->successors.count == 1 && &graph->items[*next] != node && states[*next] == (IS_ROW | IS_REACHED);
}

/* Without marks, the start is the row that control gets to first. */
void lp_find_first_reached(struct lp_resolver *resolver, const struct lp_statements *rows, struct lp_statements *starts)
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
			    (states[node - graph->items] & IS_REACHED) && !leads_to_start(graph, node, states)) {
				if (starts->count == known ||
				    starts->items[starts->count - 1].row->address != statement->row->address)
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

/* Rows that start a statement come first, but gcc loses some marks, and then any instruction of the line must do. */
static bool goes_before(const struct lp_statement *a, const struct lp_statement *b, bool is_column_given)
{
	bool (*is_start)(const struct lp_statement *) = is_column_given ? is_mark : is_statement;

	if (is_start(a) != is_start(b))
		return is_start(a);
	return a->row->column - 1u < b->row->column - 1u; /* 0 is for unknown, and comes last */
}

/* Of a line that holds several functions, such as a lambda and its parent, the leftmost counts. */
static bool is_like(const struct lp_statement *statement, const struct lp_statement *leftmost, bool is_column_given)
{
	if (!is_same_function(statement->owner, leftmost->owner))
		return false;
	if (is_column_given || is_mark(leftmost))
		return statement->row->column == leftmost->row->column && is_mark(statement) == is_mark(leftmost);
	return is_statement(statement) == is_statement(leftmost);
}

static void add_to_group(struct lp_map *groups, const void *group, const struct lp_statement *statement)
{
	struct lp_statements *rows = lp_map_insert(groups, &group, sizeof(group), NULL);

	LP_PUSH(rows, *statement);
}

static void form_groups(const struct lp_statements *line, unsigned int column, struct lp_map *groups)
{
	LP_SCOPED(lp_map) served = { 0 };
	const struct lp_statement *leftmost = NULL;

	LP_EACH(statement, line)
		if (statement->row->column >= column && (!leftmost || goes_before(statement, leftmost, column)))
			leftmost = statement;
	if (!leftmost)
		return;
	LP_EACH(statement, line) {
		const void *group = group_of(statement);

		if (!is_like(statement, leftmost, column))
			continue;
		add_to_group(groups, group, statement);
		lp_map_insert(&served, &group, sizeof(group), NULL);
	}
	/* A copy may have no row that starts a statement: clang flags one only where the line changes. */
	LP_EACH(statement, line) {
		const void *group = is_mark(leftmost) ? statement->body : group_of(statement);

		if (!column && !is_statement(statement) && is_same_function(statement->owner, leftmost->owner) &&
		    !lp_map_find(&served, &group, sizeof(group)))
			add_to_group(groups, group_of(statement), statement);
	}
}

void lp_find_starts(struct lp_resolver *resolver, const struct lp_statements *line, struct lp_statements *starts)
{
	LP_SCOPED(lp_map) groups = LP_MAP_OF(struct lp_statements);

	form_groups(line, resolver->point->source_column, &groups);
	LP_EACH(value, &groups.values) {
		struct lp_statements *rows = *value;

		if (is_mark(rows->items))
			choose_marks(resolver, rows, starts);
		else
			lp_find_first_reached(resolver, rows, starts);
		LP_RELEASE(rows);
	}
}
