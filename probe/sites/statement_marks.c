/* Optimising gcc marks where each statement starts. Of a line's marks, this picks one for each execution. */
#include "../points/resolver.h"
#include "internal/base/map.h"

bool lp_is_statement_mark(const struct lp_statement *statement)
{
	return statement->row->is_statement && statement->owner && lp_unit_marks_statements(statement->body->unit);
}

/* Of two in one file. Each unit has a DIE of its own for a header's function, and LTO mixes their copies. */
bool lp_is_same_function(struct lp_routine *a, struct lp_routine *b)
{
	if (!a || !b)
		return true;

	struct lp_position first = lp_routine_definition(a), second = lp_routine_definition(b);

	return first.line == second.line && first.column == second.column;
}

bool lp_is_mark_beside(const struct lp_statement *statement, const struct lp_row *row)
{
	struct lp_statement other = { .row = row, .file = statement->file, .body = statement->body };

	return row->is_statement && row->file_number == statement->row->file_number &&
	       lp_statement_find_owner(&other) && other.owner && lp_is_same_function(other.owner, statement->owner);
}

const struct lp_row *lp_last_mark_at(const struct lp_statement *beside, uint64_t address, const struct lp_row *before)
{
	struct lp_rows rows = lp_rows_at(beside->body, address);

	for (size_t i = rows.count; i--;)
		if ((!before || &rows.items[i] < before) && lp_is_mark_beside(beside, &rows.items[i]))
			return &rows.items[i];
	return NULL;
}

bool lp_find_last_marks(struct lp_code *code, const struct lp_statement *beside, const struct lp_node *node,
			struct lp_row_list *marks)
{
	enum { MAX_STEPS = 400 };
	const struct lp_graph *graph = lp_code_graph(code, beside->body);
	LP_SCOPED_FREE struct lp_node_numbers pending = { 0 };
	LP_SCOPED(lp_map) seen = { 0 };
	bool is_new;

	LP_PUSH(&pending, node - graph->items);
	while (pending.count && seen.values.count < MAX_STEPS) {
		uint32_t number = pending.items[--pending.count];

		node = &graph->items[number];
		lp_map_insert(&seen, &number, sizeof(number), &is_new);
		if (!is_new || lp_code_is_dead_end(code, node))
			continue;

		const struct lp_row *row = lp_last_mark_at(beside, node->instruction.address, NULL);

		if (row)
			LP_PUSH(marks, row);
		else
			LP_EACH(before, &node->predecessors)
				LP_PUSH(&pending, *before);
	}
	return !pending.count;
}

/* A walk along the control flow from one mark to the next statement of the same function. */
struct walk {
	const struct lp_graph *graph;
	const struct lp_statements *marks; /* of the line's first statement, by address and view */
	const struct lp_statement *from;
	bool *is_reached;	    /* for each of them */
	const struct lp_node *goal; /* where it stops too; or NULL */
	bool has_other_end;
};

static int row_to_statement(const void *row, const void *statement)
{
	return LP_COMPARE((uintptr_t)row, (uintptr_t)((const struct lp_statement *)statement)->row);
}

static const struct lp_statement *mark_of(const struct lp_statements *marks, const struct lp_row *row)
{
	return bsearch(row, marks->items, marks->count, sizeof(*marks->items), row_to_statement);
}

/* Notes the line's marks at an address, after the given row if any. False if another statement starts there. */
static bool pass_marks(struct walk *walk, uint64_t address, const struct lp_row *after)
{
	const struct lp_statement *from = walk->from;
	struct lp_rows rows = lp_rows_at(from->body, address);

	LP_EACH(row, &rows) {
		if (after && row <= after)
			continue;

		const struct lp_statement *same = mark_of(walk->marks, row);

		if (same) {
			walk->is_reached[same - walk->marks->items] = true;
		} else if (lp_is_mark_beside(from, row)) {
			walk->has_other_end = true;
			return false;
		}
	}
	return true;
}

static void walk_from_mark(struct lp_code *code, struct walk *walk)
{
	const struct lp_node *start = lp_graph_at(walk->graph, walk->from->row->address);
	LP_SCOPED_FREE struct lp_node_numbers pending = { 0 };
	LP_SCOPED(lp_map) seen = { 0 };
	bool is_new;

	if (start && pass_marks(walk, start->instruction.address, walk->from->row))
		LP_PUSH(&pending, start - walk->graph->items);
	while (pending.count) {
		const struct lp_node *node = &walk->graph->items[pending.items[--pending.count]];

		if (lp_code_is_dead_end(code, node))
			continue;
		walk->has_other_end |= !node->successors.count;
		LP_EACH(number, &node->successors) {
			const struct lp_node *next = &walk->graph->items[*number];

			lp_map_insert(&seen, number, sizeof(*number), &is_new);
			if (is_new && next != walk->goal && pass_marks(walk, next->instruction.address, NULL))
				LP_PUSH(&pending, *number);
		}
	}
}

/* The marks that come next after one, with no other statement between, only continue it. */
static void find_continuations(struct lp_code *code, const struct lp_statements *marks, size_t index, bool *continues)
{
	const struct lp_statement *mark = &marks->items[index];
	struct walk walk = { lp_code_graph(code, mark->body), marks, mark, continues, .goal = NULL };
	const struct lp_node *merger = lp_jump_to_same_marks(walk.graph, mark->body, mark->row);

	/* What stands there is a start, which other paths share. */
	if (merger)
		walk.goal = lp_graph_at(walk.graph, merger->instruction.target);
	walk_from_mark(code, &walk);
	continues[index] = false;
}

static bool leads_only_to(struct lp_code *code, const struct lp_statements *marks, const struct lp_statement *mark,
			  const struct lp_node *join)
{
	LP_SCOPED_FREE bool *is_reached = lp_alloc(marks->count, sizeof(bool));
	struct walk walk = { lp_code_graph(code, mark->body), marks, mark, is_reached, .goal = join };

	walk_from_mark(code, &walk);
	return !walk.has_other_end;
}

static bool follows_own_mark(struct lp_code *code, const struct lp_statements *marks, const struct lp_node *node)
{
	LP_SCOPED_FREE struct lp_row_list last = { 0 };

	if (!lp_find_last_marks(code, marks->items, node, &last))
		return true;
	LP_EACH(row, &last)
		if (mark_of(marks, *row))
			return true;
	return !last.count;
}

/* Whether the step and then the test of a `for`, which stands to its left, are between two marks at one address. */
static bool is_next_round(const struct lp_row *before, const struct lp_row *mark)
{
	for (const struct lp_row *step = before + 1, *test = step + 1; test < mark; step++, test++)
		if (step->is_statement && test->is_statement && step->file_number == mark->file_number &&
		    test->file_number == mark->file_number && step->line <= mark->line && test->line == step->line &&
		    test->column < step->column)
			return true;
	return false;
}

/*
 * Where paths join, gcc may keep the marks of each, one after the other. It may also leave a mark on a detour that
 * comes back to where the main path has the same one. The first mark at the join counts for them all.
 */
static void drop_spares(struct lp_code *code, const struct lp_statements *marks, size_t index, bool *is_spare)
{
	const struct lp_statement *mark = &marks->items[index];
	const struct lp_graph *graph = lp_code_graph(code, mark->body);
	const struct lp_node *join = lp_graph_at(graph, mark->row->address);

	if (!join || join->predecessors.count < 2)
		return;
	if (index && mark[-1].row->address == mark->row->address) {
		is_spare[index] |= mark[-1].owner == mark->owner && !is_next_round(mark[-1].row, mark->row);
		return;
	}
	if (!lp_graph_falls_into(graph, join) || follows_own_mark(code, marks, join - 1))
		return;
	LP_EACH(number, &join->predecessors) {
		LP_SCOPED_FREE struct lp_row_list last = { 0 };

		lp_find_last_marks(code, mark, &graph->items[*number], &last);
		LP_EACH(row, &last) {
			const struct lp_statement *detour = mark_of(marks, *row);

			if (detour && detour->row->address != mark->row->address &&
			    leads_only_to(code, marks, detour, join))
				is_spare[detour - marks->items] = true;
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
void lp_choose_marks(struct lp_resolver *resolver, const struct lp_statements *marks, struct lp_statements *starts)
{
	LP_SCOPED_FREE bool *continues = lp_alloc(marks->count, sizeof(bool));

	for (size_t i = 0; marks->count > 1 && i < marks->count; i++)
		drop_spares(resolver->code, marks, i, continues);
	for (size_t i = 0; marks->count > 1 && i < marks->count; i++)
		if (!continues[i])
			find_continuations(resolver->code, marks, i, continues);

	/* Duplicates of a macro open alike. A far shorter opening is a later statement of it that gcc moved away. */
	size_t longest = 0;

	for (size_t i = 0; i < marks->count; i++)
		longest = LP_MAX(longest, continues[i] ? 0 : run_length(marks, continues, i));
	for (size_t i = 0; i < marks->count; i++)
		if (!continues[i] && 2 * run_length(marks, continues, i) >= longest)
			LP_PUSH(starts, marks->items[i]);
}
