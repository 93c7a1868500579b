/*
 * gcc moves no mark, but it drops and merges them. Both leave arcs that the shape of the source does not allow: one
 * into a block from elsewhere than its head, or one that gets past a statement without passing it.
 */
#include "landmarks.h"

/* A line among the others of its block. */
struct statement {
	const struct lp_landmarks *marks;
	const struct lp_nested_line *line;
	const struct lp_nested_line *first; /* of the block */
};

static unsigned int line_of(const struct lp_landmark *mark)
{
	return mark ? mark->line : 0;
}

static bool is_between(const struct lp_landmark *mark, unsigned int first, unsigned int last)
{
	return mark && first <= mark->line && mark->line <= last;
}

/* Whether the arc enters the block, at or above the statement, on a path that the block's head does not lead to. */
static bool is_foreign(const struct statement *statement, const struct lp_arc *arc)
{
	const struct lp_nested_line *line = statement->line, *first = statement->first;
	unsigned int head = line->parent ? line->parent->line : 0, from = line_of(arc->from);

	if (!is_between(arc->to, first->line, line->line))
		return false;
	if (arc->to->line == line->line && arc->is_guessed)
		return true;
	if (is_between(arc->from, first->line, line->last_below->line)) {
		bool starts_line = arc->to->line == line->line && arc->to->column == line->column;

		return starts_line && (arc->from == arc->to || (from > line->line && line->follows_above));
	}

	const struct lp_nested_line *to = lp_nested_line(statement->marks, arc->to->line), *outer = line->parent;

	/* What is nested above may be the way out of another block, and a head may lead past lines without marks. */
	while (outer && outer->line > from)
		outer = outer->parent;
	if (to->depth != line->depth || arc->to->column != to->column || (outer && outer->line == from))
		return false;
	return (from > line->line ||
		((from < head || to > first) && arc->via && arc->to->block->predecessors.count > 1)) &&
	       !lp_has_label(statement->marks, head, arc->to->line);
}

static bool jumps_over(const struct statement *statement, const struct lp_arc *arc)
{
	const struct lp_nested_line *line = statement->line;

	if (line_of(arc->from) >= line->line || !is_between(arc->to, line->line, line->last_below->line))
		return false;
	return arc->to->line == line->line ? arc->to->column != line->column
					   : !lp_has_label(statement->marks, line->line + 1, arc->to->line);
}

static bool goes_on_in_block(const struct statement *statement, const struct lp_landmark *mark)
{
	return LP_ANY(arc, &statement->marks->arcs,
		      arc->from == mark && is_between(arc->to, statement->first->line, statement->line->line));
}

/* A `return` or `break` above the statement is nested in a test. What leaves from the block's own level is neither. */
static bool leaves_early(const struct statement *statement, const struct lp_arc *arc)
{
	const struct lp_nested_line *line = statement->line;

	if (!is_between(arc->from, statement->first->line, line->line - 1) ||
	    is_between(arc->to, statement->first->line, line->last_below->line))
		return false;

	const struct lp_nested_line *from = lp_nested_line(statement->marks, arc->from->line);

	return from->depth == line->depth &&
	       (from[1].depth > from->depth || (from == line->above && line == line->last_below) ||
		(arc->from->column == from->column && !goes_on_in_block(statement, arc->from)));
}

static bool is_in_folded_loop(const struct lp_landmarks *marks, unsigned int number)
{
	const struct lp_nested_line *line = lp_nested_line(marks, number);

	return line && line->is_in_folded_loop;
}

static enum lp_doubt doubt_line(const struct lp_landmarks *marks, unsigned int number)
{
	const struct lp_nested_line *line = lp_nested_line(marks, number);
	struct statement statement = { marks, line, line };

	if (marks->tracing)
		return LP_NO_DOUBT; /* the deviations say more */
	if (!line)
		return LP_DOUBT_BYPASSED;
	if (!line->depth)
		return LP_NO_DOUBT;
	while (statement.first->follows_above)
		statement.first = statement.first->above;
	LP_EACH(arc, &marks->arcs) {
		if (!is_between(arc->from, statement.first->line, line->last_below->line) &&
		    !is_between(arc->to, statement.first->line, line->last_below->line))
			continue;
		if (jumps_over(&statement, arc) || leaves_early(&statement, arc))
			return LP_DOUBT_BYPASSED;
		if (is_foreign(&statement, arc))
			return LP_DOUBT_MERGED;
	}
	return LP_NO_DOUBT;
}

/* Whether the test that leads to the mark comes only after it, or was made a choice of values. */
static bool is_ahead_of_its_test(const struct lp_landmarks *marks, const struct lp_landmark *mark, const char *file)
{
	const struct lp_nested_line *head = lp_nested_line(marks, mark->line)->parent;
	const struct lp_block *block = mark->block;

	if (!head || !head->depth || block->successors.count != 2)
		return false;
	for (const struct lp_landmark *later = mark; later < marks->items + marks->count && later->block == block;
	     later++)
		if (later->line < mark->line)
			return false;

	struct lp_position test = lp_position_at(marks->body, block->last->instruction.address);

	return test.file == file && head->line <= test.line && test.line < mark->line;
}

/* The marks of a macro all look alike, so it is not clear which start it when other paths come in between. */
static bool is_entered_midway(const struct lp_landmarks *marks, const struct lp_landmark *mark)
{
	struct lp_arcs arcs = lp_arcs_into(marks, mark);

	return LP_ANY(arc, &arcs, lp_is_same_place(arc->from, mark)) &&
	       !LP_ALL(arc, &arcs, lp_is_same_place(arc->from, mark));
}

/* An inlined copy shares the fate of the lines that call it. One without effects may vanish with their marks. */
static enum lp_doubt doubt_calls(struct lp_resolver *resolver, const struct lp_statement *statement)
{
	bool is_pure = statement->owner->is_inlined && lp_copy_is_pure(resolver->code, statement->owner);
	struct lp_extents extents = lp_routine_extents(statement->owner);
	uint64_t size = 0;

	LP_EACH(extent, &extents)
		size += extent->to - extent->from;
	if (!size)
		return LP_DOUBT_FOLDED_COPIES;
	for (struct lp_routine *copy = statement->owner; copy->is_inlined; copy = lp_routine_parent(copy)) {
		struct lp_position position = lp_routine_call(copy);
		struct lp_statement call = { statement->row, position.file, statement->body, lp_routine_parent(copy) };

		if (!call.file || !call.owner)
			break;

		const struct lp_landmarks *marks = lp_landmarks_of(resolver, &call, true);

		if (is_in_folded_loop(marks, position.line))
			return LP_DOUBT_FOLDED_LOOP;
		if (is_pure && doubt_line(marks, position.line))
			return LP_DOUBT_FOLDED_COPIES;
	}
	return LP_NO_DOUBT;
}

enum lp_doubt lp_doubt_marks(struct lp_resolver *resolver, const struct lp_landmarks *marks,
			     const struct lp_statements *own)
{
	const struct lp_row *row = own->items->row;
	enum lp_doubt doubt = doubt_line(marks, row->line);

	if (doubt)
		return doubt;

	const struct lp_nested_line *line = lp_nested_line(marks, row->line);

	if (!line)
		return LP_DOUBT_MOVED;
	if (line->starts_with_test && row->column == line->column)
		return LP_DOUBT_LOOP_TEST;
	if (is_in_folded_loop(marks, row->line))
		return LP_DOUBT_FOLDED_LOOP;
	LP_EACH(mark, marks) {
		if (mark->line != row->line || mark->column != row->column)
			continue;
		if (is_entered_midway(marks, mark))
			return LP_DOUBT_MERGED;
		if (is_ahead_of_its_test(marks, mark, own->items->file))
			return LP_DOUBT_MOVED;
	}
	for (const struct lp_statement *it = own->items; !doubt && it < own->items + own->count; it++)
		if (it == own->items || it->owner != it[-1].owner)
			doubt = doubt_calls(resolver, it);
	return doubt;
}
