/*
 * The shape of a function's source, from its marks alone: the source itself may not be at hand. A mark has its
 * statement's column, so indentation shows the nesting, and the arcs show where an `else` parts two statements.
 */
#include "landmarks.h"

static int by_position(const void *a, const void *b)
{
	const struct lp_nested_line *first = a, *second = b;

	return LP_COMPARE(first->line, second->line) ?: LP_COMPARE(first->column, second->column);
}

static int number_to_line(const void *number, const void *line)
{
	return LP_COMPARE(*(const unsigned int *)number, ((const struct lp_nested_line *)line)->line);
}

static struct lp_nested_line *line_numbered(const struct lp_landmarks *marks, unsigned int line)
{
	return bsearch(&line, marks->lines.items, marks->lines.count, sizeof(*marks->lines.items), number_to_line);
}

const struct lp_nested_line *lp_nested_line(const struct lp_landmarks *marks, unsigned int line)
{
	return marks->lines.count ? line_numbered(marks, line) : NULL;
}

/* What the arcs that go down the source say of a line. */
struct evidence {
	const struct lp_nested_line *before;	    /* the lowest line that leads to it */
	const struct lp_nested_line *surely_before; /* the same, but not by a jump to a join */
	bool leads_to_next;
};

static void gather(struct lp_landmarks *marks, struct evidence *evidence)
{
	LP_EACH(arc, &marks->arcs) {
		if (!arc->from || !arc->to || arc->from->line >= arc->to->line)
			continue;

		const struct lp_nested_line *from = line_numbered(marks, arc->from->line);
		const struct lp_nested_line *to = line_numbered(marks, arc->to->line);
		const struct lp_block *block = arc->to->block;
		struct evidence *own = &evidence[to - marks->lines.items];

		own->before = own->before ? LP_MAX(own->before, from) : from;
		if (!arc->via || arc->via + 1 == block || arc->to->node != block->first ||
		    block->predecessors.count == 1) {
			own->surely_before = own->surely_before ? LP_MAX(own->surely_before, from) : from;
			lp_map_insert(&marks->successions, (unsigned int[]){ from->line, to->line },
				      sizeof(unsigned int[2]), NULL);
		}
		evidence[from - marks->lines.items].leads_to_next |= to == from + 1;
	}
}

/* An `else if` may stand to the right of what it leads to. */
static void correct_depth(struct lp_nested_line *line, const struct evidence *evidence)
{
	if (evidence->leads_to_next && evidence->before && line[1].depth <= line->depth &&
	    evidence->before->depth + 1 < line[1].depth && line[1].depth != line->depth)
		line->depth = evidence->before->depth + 1;
}

void lp_find_nesting(struct lp_landmarks *marks)
{
	size_t count = 0;

	/* Depths are doubled, which leaves room between two. The function's own line is above all. */
	LP_EACH(mark, marks)
		LP_PUSH(&marks->lines, { .line = mark->line, .column = mark->column, .depth = 2 * mark->column });
	LP_SORT(&marks->lines, by_position);
	LP_EACH(line, &marks->lines)
		if (!count || marks->lines.items[count - 1].line != line->line)
			marks->lines.items[count++] = *line;
	marks->lines.count = count;

	LP_SCOPED_FREE struct evidence *evidence = lp_alloc(count + 1, sizeof(*evidence));

	gather(marks, evidence);
	LP_EACH(line, &marks->lines) {
		const struct evidence *own = &evidence[line - marks->lines.items];
		const struct lp_nested_line *above = line > marks->lines.items ? line - 1 : NULL;
		const struct lp_nested_line *before = own->surely_before ?: own->before;

		if (line->line <= lp_routine_definition(marks->function).line)
			line->depth = 0;
		correct_depth(line, own);
		while (above && above->depth > line->depth)
			above = above->parent;
		line->above = above;
		line->parent = above && above->depth == line->depth ? above->parent : above;
		line->follows_above =
			above != line->parent && (above->line + 1 == line->line || (before && before >= above));
	}
	for (size_t i = count; i--;) {
		struct lp_nested_line *line = &marks->lines.items[i];
		const struct lp_nested_line *next = line + 1, *end = marks->lines.items + count;

		while (next < end && next->depth > line->depth)
			next = next->last_below + 1;
		line->last_below =
			next < end && next->follows_above && next->above == line ? next->last_below : next - 1;
	}
}

/* Scheduling leaves a statement's instructions ahead of its mark, if that is the last in the block. */
static bool has_instruction_just_before(const struct lp_landmarks *marks, const struct lp_landmark *mark)
{
	uint64_t start = mark->block[-!!mark->block->number].first->instruction.address;
	struct lp_rows rows = lp_unit_rows_in(marks->body->unit, (struct lp_extent){ start, mark->row->address });

	LP_EACH(row, &rows)
		if (row->is_last && row->line == mark->line && row->file_number == mark->row->file_number)
			return true;
	return false;
}

enum lp_succession lp_succession(const struct lp_landmarks *marks, const struct lp_landmark *before,
				 const struct lp_landmark *mark)
{
	const struct lp_nested_line *line = line_numbered(marks, mark->line);
	const struct lp_nested_line *from = before ? line_numbered(marks, before->line) : NULL;

	if (!line->depth && mark->column == line->column)
		return LP_FOLLOWS;
	if (!from)
		return line->parent ? LP_CANNOT_FOLLOW : LP_MAY_FOLLOW;
	/* The step and the test of a loop, or the second statement of a line. */
	if (mark->column != line->column)
		return from >= line && !lp_is_same_place(before, mark) ? LP_FOLLOWS : LP_CANNOT_FOLLOW;
	if (line->follows_above ? from >= line->above && from < line
				: (from < line && (from->depth < line->depth || from == line - 1)) ||
					  (from >= line && from <= line->last_below))
		return LP_FOLLOWS;
	if (lp_map_find(&marks->successions, (unsigned int[]){ from->line, line->line }, sizeof(unsigned int[2])))
		return LP_FOLLOWS;
	if (line == marks->lines.items || line[-1].line + 1 == line->line)
		return LP_CANNOT_FOLLOW;
	if (lp_routine_has_label(marks->function, line[-1].line + 1, line->line))
		return LP_FOLLOWS;
	/* The lines between may hold a `case`. */
	return from == line->parent && !has_instruction_just_before(marks, mark) ? LP_MAY_FOLLOW : LP_CANNOT_FOLLOW;
}

bool lp_may_pass_by(const struct lp_landmarks *marks, const struct lp_landmark *before, const struct lp_landmark *mark)
{
	const struct lp_nested_line *parent = line_numbered(marks, mark->line)->parent;

	if (!before || !parent || before->line >= parent->line)
		return true;
	while (parent && parent->line > before->line)
		parent = parent->parent;
	return parent && parent->line == before->line;
}
