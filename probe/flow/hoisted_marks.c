/*
 * Where gcc schedules instructions across blocks, the first marks of a block go up with them, or without them, into a
 * block that dominates it. This puts them back. It need not be sure: a mark in the wrong place leaves deviations.
 */
#include "tracing.h"

/* gcc schedules up to 10 blocks together, and later passes may split them. */
enum { REGION_BLOCKS = 16, MOST_HOISTED = 16 };

struct mark_move {
	struct lp_landmark mark;
	enum { STAYS, MAY_BE_HOISTED, HOISTED } fate;
	const struct lp_landmark *before; /* the mark that it goes in front of, or the end of them all */
	bool is_moved;
};

static const struct lp_source_statement *statement_of(const struct lp_tracing *tracing, const struct lp_landmark *mark)
{
	return lp_place_of(tracing, mark)->statement;
}

/* In the text. The function's entry, which is no statement, comes first. */
static bool comes_after(const struct lp_tracing *tracing, const struct lp_landmark *mark,
			const struct lp_source_statement *statement)
{
	return statement_of(tracing, mark) && (!statement || statement_of(tracing, mark) > statement);
}

/* But for statements that have no mark anywhere. */
static bool leads_to(struct lp_tracing *tracing, const struct lp_landmark *from, const struct lp_landmark *to)
{
	return lp_find_way(tracing, lp_place_of(tracing, from), lp_place_of(tracing, to)) < LP_MARKED_COST;
}

static const struct lp_source_statement *closing_test(const struct lp_tracing *tracing, const struct lp_block *block)
{
	return block->last->instruction.flow == LP_FLOW_BRANCH ? lp_owner_of(tracing, block->last) : NULL;
}

static bool is_decided_by(const struct lp_source_statement *test, const struct lp_source_statement *statement)
{
	return test && statement && test->kind == LP_STATEMENT_IF && statement > test &&
	       statement <= test + test->nested_count;
}

/* No statement can start between a test and its branch. Gives the end of the marks that are left. */
static const struct lp_landmark *flag_past_test(const struct lp_tracing *tracing, const struct lp_landmark *first,
						const struct lp_landmark *end, struct mark_move *moves)
{
	const struct lp_source_statement *test = closing_test(tracing, first->block);
	const struct lp_landmark *own = end;

	while (test && own > first && statement_of(tracing, own - 1) != test)
		own--;
	if (!test || (own == first && test->kind >= LP_STATEMENT_LOOP))
		return end;
	if (own == first)
		for (own = end; own > first && comes_after(tracing, own - 1, test);)
			own--;
	for (const struct lp_landmark *mark = own; mark < end; mark++)
		moves[mark - tracing->marks->items].fate =
			is_decided_by(test, statement_of(tracing, mark)) ? HOISTED : MAY_BE_HOISTED;
	return own;
}

/* The block's own marks lead from one to the next. */
static void flag_hoisted(struct lp_tracing *tracing, const struct lp_landmark *first, const struct lp_landmark *end,
			 struct mark_move *moves)
{
	struct mark_move *fates = moves + (first - tracing->marks->items);

	for (ptrdiff_t own = flag_past_test(tracing, first, end, moves) - first - 1; own > 0;) {
		ptrdiff_t before = own - 1, least = LP_MAX(0, own - MOST_HOISTED);

		while (before >= least && !leads_to(tracing, first + before, first + own))
			before--;
		if (before >= least) {
			while (--own > before)
				fates[own].fate = HOISTED;
			continue;
		}
		for (before = own - 1;
		     before >= 0 && comes_after(tracing, first + before, statement_of(tracing, first + own));)
			fates[before--].fate = MAY_BE_HOISTED;
		own = before;
	}
}

struct region {
	const struct lp_block *top;
	const struct lp_block *items[REGION_BLOCKS];
	size_t count;
};

static void add_successors(const struct lp_block *block, struct region *region)
{
	LP_EACH(next, &block->successors)
		if (region->count < REGION_BLOCKS && *next != region->top && lp_block_dominates(region->top, *next) &&
		    !LP_CONTAINS(region, *next))
			region->items[region->count++] = *next;
}

/* The nearest blocks that it dominates. */
static struct region region_below(const struct lp_block *top)
{
	struct region region = { .top = top };

	add_successors(top, &region);
	for (size_t i = 0; i < region.count; i++)
		add_successors(region.items[i], &region);
	return region;
}

static bool is_pinned(const struct lp_node *node)
{
	return node->instruction.is_store || node->instruction.flow == LP_FLOW_CALL ||
	       node->instruction.flow == LP_FLOW_BRANCH;
}

/* Of the statement's instructions, the first that cannot have been moved itself; or else the lowest one. */
static const struct lp_node *find_instruction(const struct lp_tracing *tracing, const struct region *region,
					      const struct lp_source_statement *statement)
{
	const struct lp_block *lowest = NULL;
	const struct lp_node *found = NULL;

	LP_EACH(block, region)
		for (const struct lp_node *node = (*block)->first; node <= (*block)->last; node++) {
			if (lp_owner_of(tracing, node) != statement)
				continue;
			if (is_pinned(node))
				return node;
			if ((!lowest || (lowest != *block && lp_block_dominates(lowest, *block))) &&
			    !is_decided_by(closing_test(tracing, *block), statement)) {
				lowest = *block;
				found = node;
			}
		}
	return found;
}

/* Where the next statement of its block starts, if that is in the region. */
static const struct mark_move *find_sequel(const struct lp_tracing *tracing, const struct region *region,
					   const struct mark_move *moves, const struct lp_source_statement *statement)
{
	const struct lp_landmarks *marks = tracing->marks;

	if (statement->kind != LP_STATEMENT_PLAIN || statement->ends_block)
		return NULL;
	for (size_t i = 0; i <= region->count; i++) {
		const struct lp_block *block = i ? region->items[i - 1] : region->top;
		const struct lp_landmark *end = lp_landmark_from(marks, block->last + 1);

		for (const struct lp_landmark *mark = lp_landmark_from(marks, block->first); mark < end; mark++) {
			const struct mark_move *move = &moves[mark - marks->items];

			if (statement_of(tracing, mark) == statement + 1 && (move->is_moved || !move->fate) &&
			    LP_CONTAINS(region, move->mark.block))
				return move;
		}
	}
	return NULL;
}

static void find_home(struct lp_tracing *tracing, struct mark_move *moves, const struct lp_landmark *mark)
{
	const struct lp_landmarks *marks = tracing->marks;
	const struct lp_source_statement *statement = statement_of(tracing, mark);
	struct region region = region_below(mark->block);
	struct mark_move *move = &moves[mark - marks->items];
	const struct lp_node *instruction = find_instruction(tracing, &region, statement);
	const struct mark_move *sequel =
		instruction && is_pinned(instruction) ? NULL : find_sequel(tracing, &region, moves, statement);

	if (!sequel && !instruction)
		return;

	const struct lp_block *home = sequel ? sequel->mark.block : lp_block_of(marks->blocks, instruction);

	move->is_moved = true;
	move->mark.block = home;
	move->mark.node = home->first;
	move->before = lp_landmark_from(marks, home->first);
	for (const struct lp_landmark *own = move->before; own < marks->items + marks->count && own->block == home;
	     own++) {
		if (moves[own - marks->items].fate)
			continue;
		if (statement_of(tracing, own) == statement && statement->kind != LP_STATEMENT_LOOP) {
			*move = (struct mark_move){ *mark, STAYS, mark, false };
			return;
		}
		if (statement_of(tracing, own) != statement && leads_to(tracing, own, mark) &&
		    (statement->kind != LP_STATEMENT_LOOP || comes_after(tracing, own, statement))) {
			move->before = own + 1;
			move->mark.node = own->node;
		}
	}
}

/* Its variables are as the next mark at that address has them. */
static const struct lp_row *row_at_home(const struct lp_landmarks *marks, const struct mark_move *move,
					struct lp_arena *arena)
{
	struct lp_row row = *move->mark.row;
	bool has_next = move->before < marks->items + marks->count && move->before->node == move->mark.node;

	row.address = move->mark.node->instruction.address;
	row.view = has_next ? move->before->row->view : UINT16_MAX;
	row.is_last = false;
	return lp_arena_copy(arena, &row, sizeof(row));
}

void lp_return_hoisted_marks(struct lp_landmarks *marks, const struct lp_syntax *syntax, struct lp_arena *arena)
{
	struct lp_tracing *tracing = lp_tracing_new(marks, syntax);
	LP_SCOPED_FREE LP_VECTOR(struct mark_move) moves = { 0 };

	LP_EACH(mark, marks)
		LP_PUSH(&moves, { *mark, STAYS, mark, false });
	for (const struct lp_landmark *first = marks->items, *end; first < marks->items + marks->count; first = end) {
		end = lp_landmark_from(marks, first->block->last + 1);
		flag_hoisted(tracing, first, end, moves.items);
	}
	for (size_t i = marks->count; i--;)
		if (moves.items[i].fate && statement_of(tracing, &marks->items[i]))
			find_home(tracing, moves.items, &marks->items[i]);
	lp_tracing_free(tracing);
	LP_EACH(move, &moves)
		if (move->is_moved) {
			move->mark.hoisted = move->mark.row;
			move->mark.row = row_at_home(marks, move, arena);
		}
	LP_KEEP(move, &moves, move->is_moved || move->fate != HOISTED);
	LP_SORT_BY(move, &moves, (uintptr_t)move->mark.node, (uintptr_t)move->before, !move->is_moved,
		   (uintptr_t)move->mark.hoisted);
	marks->count = 0;
	LP_EACH(move, &moves)
		marks->items[marks->count++] = move->mark;
}
