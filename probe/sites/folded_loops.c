/*
 * Loops whose marks do not stand for their rounds. One that gcc worked out, or made a memset() of, keeps the marks of
 * a single round. A vectorised one has one set for several.
 */
#include "landmarks.h"

struct folded_loop_search {
	const struct lp_landmarks *marks;
	unsigned int head;     /* the loop's line */
	unsigned int *seen_in; /* for each mark, the last search that came to it */
	unsigned int number;
	bool *is_repeated; /* for each arc to a next round, whether another comes before or after it */
};

/* Without the source, a jump up to code that was merged with an earlier line's looks like one too. */
static bool is_next_round(const struct lp_landmarks *marks, const struct lp_arc *arc)
{
	if (!arc->from || !arc->to || arc->to->line >= arc->from->line)
		return false;

	bool seems_loop = lp_nested_line(marks, arc->to->line)->is_loop;

	return marks->tracing ? lp_starts_round(marks->tracing, arc->to, seems_loop) : seems_loop;
}

/* Goes back from the end of a round to the ends of those just before it. False if there is none. */
static bool mark_earlier_rounds(struct folded_loop_search *search, const struct lp_arc *round, bool stops_at_first)
{
	LP_SCOPED_FREE LP_VECTOR(const struct lp_landmark *) pending = { 0 };
	const struct lp_landmarks *marks = search->marks;
	bool is_found = false;

	LP_PUSH(&pending, round->from);
	while (pending.count && !(is_found && stops_at_first)) {
		struct lp_arcs arcs = lp_arcs_into(marks, pending.items[--pending.count]);

		LP_EACH(arc, &arcs) {
			if (!arc->from || arc->from->line < search->head)
				continue;
			if (arc->to->line == search->head && arc->from->line > search->head) {
				is_found = search->is_repeated[arc - marks->arcs.items] = true;
			} else if (search->seen_in[arc->from - marks->items] != search->number) {
				search->seen_in[arc->from - marks->items] = search->number;
				LP_PUSH(&pending, arc->from);
			}
		}
	}
	return is_found;
}

/* gcc drops the marks between two instructions that it makes a pair of, which may be those of a whole round. */
static bool may_hide_rounds(const struct lp_block *block, bool is_unrolled)
{
	for (const struct lp_node *node = block->first; node <= block->last; node++)
		if (node->instruction.is_packed || (node->instruction.is_pair && is_unrolled))
			return true;
	return false;
}

static void flag_lines(struct lp_landmarks *marks, unsigned int first, unsigned int last)
{
	LP_EACH(line, &marks->lines)
		line->is_in_folded_loop |= first <= line->line && line->line <= last;
}

static void flag_if_vectorised(struct lp_landmarks *marks, const struct lp_arc *round)
{
	const struct lp_block *block = round->from->block;
	const struct lp_landmark *next = round->to, *end = lp_landmark_from(marks, block->last + 1);

	if (round->to->block != block)
		return;
	while (next < end && next->line == round->to->line)
		next++;

	bool is_unrolled =
		next < end && next > round->from && next->line > round->to->line && next->line <= round->from->line;

	if (!may_hide_rounds(block, is_unrolled))
		return;
	for (const struct lp_landmark *mark = lp_landmark_from(marks, block->first); mark <= round->from; mark++)
		if (mark->line > round->to->line && mark->line <= round->from->line)
			flag_lines(marks, mark->line, mark->line);
}

void lp_find_folded_loops(struct lp_landmarks *marks)
{
	LP_SCOPED_FREE LP_VECTOR(const struct lp_arc *) rounds = { 0 };
	LP_SCOPED_FREE bool *is_repeated = lp_alloc(marks->arcs.count + 1, sizeof(bool));
	LP_SCOPED_FREE unsigned int *seen_in = lp_alloc(marks->count + 1, sizeof(*seen_in));
	struct folded_loop_search search = { marks, .seen_in = seen_in, .is_repeated = is_repeated };

	LP_EACH(arc, &marks->arcs)
		if (is_next_round(marks, arc))
			LP_PUSH(&rounds, arc);
	LP_SORT_BY(round, &rounds, (*round)->to->line);

	/* One search for each loop finds the rounds that another follows. Few are left to search from alone. */
	LP_EACH(round, &rounds) {
		search.number += search.head != (*round)->to->line;
		search.head = (*round)->to->line;
		mark_earlier_rounds(&search, *round, false);
	}
	LP_EACH(round, &rounds) {
		search.number++;
		search.head = (*round)->to->line;
		if (!is_repeated[*round - marks->arcs.items] && !mark_earlier_rounds(&search, *round, true))
			flag_lines(marks, search.head + 1, (*round)->from->line);
		flag_if_vectorised(marks, *round);
	}
}
