/*
 * The shape of a function's source, from its marks alone: the source itself may not be at hand. A mark has its
 * statement's column, so indentation shows the nesting, and the arcs show where an `else` parts two statements.
 */
#include "landmarks.h"

const struct lp_nested_line *lp_nested_line(const struct lp_landmarks *marks, unsigned int line)
{
	size_t above = LP_COUNT_LEADING(it, &marks->lines, it->line < line);

	return above < marks->lines.count && marks->lines.items[above].line == line ? &marks->lines.items[above] : NULL;
}

bool lp_has_label(const struct lp_landmarks *marks, unsigned int first_line, unsigned int last_line)
{
	return LP_ANY(line, &marks->labels, first_line <= *line && *line <= last_line);
}

/* What the arcs say of a line. */
struct evidence {
	const struct lp_nested_line *before;	    /* the lowest line above that leads to it */
	const struct lp_nested_line *surely_before; /* the same, but not by a jump to a join */
	bool leads_to_next;
	bool is_gone_back_to, is_first_gone_back_to; /* from below: any of its marks, and the leftmost */
	bool has_step;				     /* a mark that is followed by one to its left */
};

static bool is_sure(const struct lp_arc *arc)
{
	const struct lp_block *block = arc->to->block;

	return !arc->via || arc->via + 1 == block || arc->to->node != block->first || block->predecessors.count == 1;
}

static void gather(struct lp_landmarks *marks, struct evidence *evidence)
{
	LP_EACH(arc, &marks->arcs) {
		if (!arc->from || !arc->to)
			continue;

		const struct lp_nested_line *from = lp_nested_line(marks, arc->from->line);
		const struct lp_nested_line *to = lp_nested_line(marks, arc->to->line);
		struct evidence *own = &evidence[to - marks->lines.items];

		own->is_gone_back_to |= from > to && is_sure(arc);
		own->is_first_gone_back_to |= from > to && is_sure(arc) && arc->to->column == to->column;
		own->has_step |=
			from == to && arc->to->column == to->column && arc->from->column > to->column && !arc->via;
		evidence[from - marks->lines.items].leads_to_next |= to == from + 1;
		if (from >= to)
			continue;
		own->before = own->before ? LP_MAX(own->before, from) : from;
		if (is_sure(arc)) {
			own->surely_before = own->surely_before ? LP_MAX(own->surely_before, from) : from;
			lp_map_insert(&marks->successions, (unsigned int[]){ from->line, to->line },
				      sizeof(unsigned int[2]), NULL);
		}
	}
}

/* The commonest step to the right from one line to the next. */
static unsigned int find_indentation(const struct lp_landmarks *marks)
{
	enum { MAX_INDENTATION = 8 };
	unsigned int counts[MAX_INDENTATION + 1] = { 0 }, best = 1;

	for (size_t i = 1; i < marks->lines.count; i++) {
		unsigned int step = marks->lines.items[i].column - marks->lines.items[i - 1].column;

		if (step && step <= MAX_INDENTATION && ++counts[step] > counts[best])
			best = step;
	}
	return best;
}

/* A statement's first mark may stand to the right of its body: the `if` of an `else if`, or the test of a loop. */
static void correct_depth(struct lp_nested_line *line, const struct evidence *evidence, unsigned int indentation)
{
	bool is_right_of_body = evidence->leads_to_next && line[1].column <= line->column;

	line->starts_with_test = evidence->has_step || (evidence->is_first_gone_back_to && is_right_of_body &&
							line[1].column != line->column);
	line->is_loop = line->starts_with_test || (evidence->is_gone_back_to && !evidence->is_first_gone_back_to);
	if (line->starts_with_test && evidence->is_gone_back_to && evidence->leads_to_next &&
	    line[1].column < line->column + indentation)
		line->depth = 2 * (line[1].column - LP_MIN(indentation, line[1].column - 1));
	else if (is_right_of_body && line[1].column != line->column && evidence->before &&
		 evidence->before->depth + 1 < line[1].depth)
		line->depth = evidence->before->depth + 1;
}

void lp_find_nesting(struct lp_landmarks *marks)
{
	/* Depths are doubled, which leaves room between two. The function's own line is above all. */
	LP_EACH(mark, marks)
		LP_PUSH(&marks->lines, { .line = mark->line, .column = mark->column, .depth = 2 * mark->column });
	LP_SORT_BY(line, &marks->lines, line->line, line->column);
	LP_DROP_REPEATS(line, last, &marks->lines, line->line == last->line);

	size_t count = marks->lines.count;
	LP_SCOPED_FREE struct evidence *evidence = lp_alloc(count + 1, sizeof(*evidence));
	unsigned int indentation = find_indentation(marks), opening = lp_routine_definition(marks->function).line;
	const struct lp_landmark *first = marks->function == marks->body->routine && marks->blocks->entry
						  ? lp_landmark_at(marks, marks->blocks->entry->first)
						  : NULL;

	opening = first && first->line == marks->lines.items->line ? first->line : opening;
	lp_routine_find_labels(marks->function, &marks->labels);
	gather(marks, evidence);
	LP_EACH(line, &marks->lines) {
		const struct evidence *own = &evidence[line - marks->lines.items];
		const struct lp_nested_line *above = line > marks->lines.items ? line - 1 : NULL;
		const struct lp_nested_line *before = own->surely_before ?: own->before;

		if (line->line <= opening)
			line->depth = 0;
		else
			correct_depth(line, own, indentation);
		while (above && above->depth > line->depth)
			above = above->parent;
		/* A head leads to its body. What a line further up leads to is its `else if`, or one of its cases. */
		if (above && above->depth < line->depth && own->before && own->before < above &&
		    own->before->depth + 1 < above->depth)
			for (line->depth = own->before->depth + 1; above && above->depth > line->depth;)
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

	return LP_ANY(row, &rows,
		      row->is_last && row->line == mark->line && row->file_number == mark->row->file_number);
}

enum lp_succession lp_succession(const struct lp_landmarks *marks, const struct lp_landmark *before,
				 const struct lp_landmark *mark)
{
	const struct lp_nested_line *line = lp_nested_line(marks, mark->line);
	const struct lp_nested_line *from = before ? lp_nested_line(marks, before->line) : NULL;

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
	if (lp_has_label(marks, line[-1].line + 1, line->line))
		return LP_FOLLOWS;
	/* The lines between may hold a `case`. */
	return from == line->parent && !has_instruction_just_before(marks, mark) ? LP_MAY_FOLLOW : LP_CANNOT_FOLLOW;
}

bool lp_may_pass_by(const struct lp_landmarks *marks, const struct lp_landmark *before, const struct lp_landmark *mark)
{
	const struct lp_nested_line *parent = lp_nested_line(marks, mark->line)->parent;

	if (!before || !parent || before->line >= parent->line)
		return true;
	while (parent && parent->line > before->line)
		parent = parent->parent;
	return parent && parent->line == before->line;
}
