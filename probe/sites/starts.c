/*
 * One hit per execution. A line has many rows: its statement's code is scattered, it may hold several statements, and
 * loops and branches get duplicated. This keeps the rows where the first statement starts, one in each duplicate.
 */
#include "../points/resolver.h"
#include "internal/base/map.h"

enum { IS_ROW = 1, IS_REACHED = 2 };

/* Marks the nodes that control can reach from one without going on past a row. */
static void spread(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *from, uint8_t *states)
{
	LP_SCOPED_FREE struct lp_node_numbers pending = { 0 };

	states[from - graph->items] |= IS_REACHED;
	LP_PUSH(&pending, from - graph->items);
	while (pending.count) {
		uint32_t number = pending.items[--pending.count];

		if ((states[number] & IS_ROW) || lp_code_is_dead_end(code, &graph->items[number]))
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

bool lp_is_earlier_test(const struct lp_statement *statement, const struct lp_node *node)
{
	if (node->instruction.flow != LP_FLOW_BRANCH || node->successors.count != 2)
		return false;

	struct lp_place place = lp_place_at(LP_SITE_LINE, statement->body, node->instruction.address);

	for (; place.owner && place.owner->is_inlined && place.owner != statement->owner;
	     place.owner = lp_routine_parent(place.owner))
		place.position = lp_routine_call(place.owner);
	return place.owner == statement->owner && place.position.file == statement->file && place.position.line &&
	       place.position.line < statement->row->line;
}

static bool is_statement(const struct lp_statement *statement)
{
	return statement->row->is_statement;
}

/* Marks cannot always be told apart by copy, and need not be. */
static const void *group_of(const struct lp_statement *statement)
{
	return lp_is_statement_mark(statement) || !statement->owner ? (const void *)statement->body : statement->owner;
}

/* Rows that start a statement come first, but gcc loses some marks, and then any instruction of the line must do. */
static bool goes_before(const struct lp_statement *a, const struct lp_statement *b, bool is_column_given)
{
	bool (*is_start)(const struct lp_statement *) = is_column_given ? lp_is_statement_mark : is_statement;

	if (is_start(a) != is_start(b))
		return is_start(a);
	return a->row->column - 1u < b->row->column - 1u; /* 0 is for unknown, and comes last */
}

/* Of a line that holds several functions, such as a lambda and its parent, the leftmost counts. */
static bool is_like(const struct lp_statement *statement, const struct lp_statement *leftmost, bool is_column_given)
{
	if (!lp_is_same_function(statement->owner, leftmost->owner))
		return false;
	if (is_column_given || lp_is_statement_mark(leftmost))
		return statement->row->column == leftmost->row->column &&
		       lp_is_statement_mark(statement) == lp_is_statement_mark(leftmost);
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
		const void *group = lp_is_statement_mark(leftmost) ? statement->body : group_of(statement);

		if (!column && !is_statement(statement) && lp_is_same_function(statement->owner, leftmost->owner) &&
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
		size_t known = starts->count;

		if (lp_is_statement_mark(rows->items)) {
			lp_choose_marks(resolver, rows, starts);
		} else {
			lp_find_first_reached(resolver, rows, starts);
			lp_add_unrolled_rounds(resolver, rows, starts, known);
		}
		LP_RELEASE(rows);
	}
}
