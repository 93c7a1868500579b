/*
 * Without marks, a line is as exact as its first effect: compilers neither add calls, stores and tests nor move them.
 * A line without any may be anywhere, so the landmarks around it have to vouch for it.
 */
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"
#include "pieces.h"

static bool calls_one_of(struct lp_code *code, const struct lp_node *node, const char *globs)
{
	const struct lp_symbol *callee = lp_code_callee(code, &node->instruction);

	return callee && lp_is_listed(callee->name, globs);
}

bool lp_is_only_panic(struct lp_code *code, const struct lp_pieces *pieces)
{
	static const char panics[] = "*panic_bounds_check* *panic_const_* *slice*index*_fail* runtime.panic[ISd]*";

	LP_EACH(piece, pieces) {
		const struct lp_block *block = piece->first->block;

		if (block->successors.count == 1)
			block = block->successors.items[0];
		if (!piece->effect && block->successors.count)
			return false;
		if (!calls_one_of(code, piece->effect ? piece->effect->node : block->last, panics))
			return false;
	}
	return pieces->count;
}

static bool is_branch(const struct lp_landmark *landmark)
{
	return landmark && landmark->block->last == landmark->node && landmark->block->successors.count > 1;
}

/* The last landmark that every path passes before the instruction. */
static const struct lp_landmark *dominating_landmark(const struct lp_landmarks *landmarks,
						     const struct lp_landmark *instruction)
{
	const struct lp_node *end = instruction->node;

	for (const struct lp_block *block = instruction->block; block; block = block->dominator) {
		const struct lp_landmark *after =
			lp_landmark_from(landmarks, block == instruction->block ? end : block->last + 1);

		if (after > landmarks->items && after[-1].block == block)
			return after - 1;
	}
	return NULL;
}

/* Whether the next landmark may be of a line above, though no round of a loop ends before it. */
static bool precedes_earlier_line(const struct lp_landmarks *landmarks, const struct lp_landmark *instruction)
{
	const struct lp_landmark *next = lp_landmark_from(landmarks, instruction->node + 1);
	const struct lp_block *block = instruction->block;

	if (next < landmarks->items + landmarks->count && next->block == block)
		return next->line < instruction->line;

	LP_SCOPED_FREE bool *has_landmark = lp_alloc(landmarks->blocks->count, sizeof(bool));
	LP_SCOPED_FREE bool *is_reached = lp_alloc(landmarks->blocks->count, sizeof(bool));

	LP_EACH(landmark, landmarks)
		has_landmark[landmark->block->number] = true;
	if (block->loop)
		has_landmark[block->loop->number] = true;
	lp_blocks_reach(block, LP_FORWARD, has_landmark, is_reached);
	return LP_ANY(landmark, landmarks,
		      is_reached[landmark->block->number] && landmark->line < instruction->line &&
			      (!block->loop || landmark->block->loop != block->loop));
}

/* Whether the next line with code has some in the block, or the last one's test is the only way there. */
static bool is_with_neighbour(const struct lp_pieces *pieces, const struct lp_block *block)
{
	const struct lp_landmark *test = block->predecessors.count == 1
						 ? lp_landmark_at(pieces->landmarks, block->predecessors.items[0]->last)
						 : NULL;
	unsigned int last = 0, next = 0;

	LP_EACH(instruction, &pieces->landmarks->instructions) {
		last = instruction->line < pieces->line ? instruction->line : last;
		next = next ?: instruction->line > pieces->line ? instruction->line : 0;
		if (instruction->line == next && instruction->block == block)
			return true;
	}
	return !next || (block->is_exit && is_branch(test) && test->line == last);
}

static enum lp_doubt doubt_without_effects(const struct lp_pieces *pieces)
{
	const struct lp_line_piece *piece = pieces->items;
	const struct lp_block *block = piece->first->block;
	const struct lp_landmark *test = lp_landmark_at(pieces->landmarks, block->last);
	bool is_unrolled = lp_hides_unrolling(pieces);

	if (pieces->count > 1 || pieces->has_hoisted)
		return LP_DOUBT_MOVED;
	for (const struct lp_landmark *it = piece->first + 1; is_unrolled && it < piece->end; it++)
		if (it->row != piece->first->row && lp_are_alike(it, piece->first))
			return LP_DOUBT_DUPLICATED;
	if (precedes_earlier_line(pieces->landmarks, piece->first) || (block->successors.count > 1 && !test))
		return LP_DOUBT_MOVED;
	return piece->end - piece->first == 1 && !is_with_neighbour(pieces, block) ? LP_DOUBT_MOVED : LP_NO_DOUBT;
}

/* Jump threading takes a test's predecessor straight to its successor. A test further left would enclose this one. */
static bool is_threaded(const struct lp_pieces *pieces, const struct lp_landmark *test)
{
	const struct lp_landmarks *landmarks = pieces->landmarks;
	LP_SCOPED_FREE bool *is_successor = lp_alloc(landmarks->count, sizeof(bool));
	unsigned int next_line = UINT32_MAX, column = test->column;

	LP_EACH(instruction, &pieces->instructions)
		column = LP_MIN(column, instruction->column);
	LP_EACH(arc, &landmarks->arcs)
		if (arc->from && arc->to && arc->from->line == pieces->line && arc->to->line > pieces->line) {
			is_successor[arc->to - landmarks->items] = true;
			next_line = LP_MIN(next_line, arc->to->line);
		}
	LP_EACH(arc, &landmarks->arcs) {
		if (!arc->to || (arc->from && arc->from->line >= pieces->line))
			continue;
		if (arc->to->line == next_line ||
		    (is_successor[arc->to - landmarks->items] && !(is_branch(arc->from) && arc->from->column < column)))
			return true;
	}
	return false;
}

static bool leads_to_line(const struct lp_landmarks *landmarks, const struct lp_landmark *from, unsigned int line)
{
	return LP_ANY(arc, &landmarks->arcs,
		      arc->from == from && arc->to && (arc->to->line == line || arc->to->line == from->line));
}

/* Whether what comes before the effect was duplicated, and a duplicate goes on without it. */
static bool is_lost_in_duplicate(const struct lp_landmarks *landmarks, const struct lp_landmark *effect)
{
	struct lp_arcs arcs = lp_arcs_into(landmarks, effect);

	LP_EACH(arc, &arcs)
		if (arc->from && arc->from->line < effect->line &&
		    LP_ANY(twin, landmarks,
			   twin != arc->from && lp_are_alike(twin, arc->from) &&
				   !leads_to_line(landmarks, twin, effect->line)))
			return true;
	return false;
}

static enum lp_doubt doubt_effect(struct lp_resolver *resolver, const struct lp_pieces *pieces,
				  const struct lp_line_piece *start)
{
	const struct lp_landmark *effect = start->effect;

	if (!effect)
		return LP_DOUBT_MOVED;
	for (const struct lp_landmark *it = effect, *end = pieces->landmarks->items + pieces->landmarks->count;
	     ++it < end && it->block == effect->block;)
		if (!is_branch(it) && lp_are_alike(it, effect))
			return LP_DOUBT_DUPLICATED;
	if (effect->block->loop && calls_one_of(resolver->code, effect->node, "*memset* *memcpy* *memmove*"))
		return LP_DOUBT_FOLDED_LOOP;
	if (calls_one_of(resolver->code, effect->node, "__assert*fail*"))
		return LP_DOUBT_BYPASSED;
	if ((is_branch(effect) && is_threaded(pieces, effect)) || is_lost_in_duplicate(pieces->landmarks, effect))
		return LP_DOUBT_BYPASSED;
	return LP_NO_DOUBT;
}

static bool is_vectorised(const struct lp_line_piece *piece)
{
	for (const struct lp_landmark *it = piece->first; it < piece->end; it++)
		if (it->node->instruction.is_packed && LP_CONTAINS(&it->block->successors, it->block))
			return true;
	return false;
}

static unsigned int line_of_branch(const struct lp_landmarks *landmarks, const struct lp_block *block)
{
	const struct lp_landmark *branch = lp_landmark_at(landmarks, block->last);

	return is_branch(branch) ? branch->line : 0;
}

/* LLVM does most rounds several at a time, in a loop that may have no row of the line, and the rest in a second one. */
static bool is_in_remainder(const struct lp_pieces *pieces, const struct lp_block *block)
{
	const struct lp_landmarks *landmarks = pieces->landmarks;
	unsigned int head = block->loop == block ? line_of_branch(landmarks, block) : 0;

	if (!head || head >= pieces->line || !lp_hides_unrolling(pieces))
		return false;

	LP_SCOPED_FREE bool *is_barrier = lp_alloc(landmarks->blocks->count, sizeof(bool));
	LP_SCOPED_FREE bool *is_before = lp_alloc(landmarks->blocks->count, sizeof(bool));

	if (block->outer_loop)
		is_barrier[block->outer_loop->number] = true;
	lp_blocks_reach(block, LP_BACKWARD, is_barrier, is_before);
	return LP_ANY(other, landmarks->blocks,
		      other != block && is_before[other->number] && LP_CONTAINS(&other->successors, other) &&
			      line_of_branch(landmarks, other) == head &&
			      !LP_ANY(piece, pieces, piece->first->block == other));
}

/* What is there may be no more than the line's cleanup after an exception. */
static bool is_behind_landing_pad(const struct lp_blocks *blocks, const struct lp_block *block)
{
	while (block->dominator)
		block = block->dominator;
	return block->is_root && block != blocks->entry;
}

enum lp_doubt lp_doubt_pieces(struct lp_resolver *resolver, const struct lp_pieces *pieces)
{
	const struct lp_line_piece *start = LP_FIND(piece, pieces, piece->is_start);
	const struct lp_block *block = start->first->block;
	const struct lp_landmark *before = dominating_landmark(pieces->landmarks, start->first);

	LP_EACH(piece, pieces) {
		const struct lp_block *loop = piece->first->block->loop;

		if (is_vectorised(piece) || is_in_remainder(pieces, piece->first->block))
			return LP_DOUBT_FOLDED_LOOP;
		if (loop && !lp_block_is_in_loop(block, loop) &&
		    !lp_line_owns_loop(pieces->landmarks, pieces->line, loop))
			return LP_DOUBT_DUPLICATED;
	}
	if ((before && before->line > pieces->line) || is_behind_landing_pad(pieces->landmarks->blocks, block))
		return LP_DOUBT_MOVED;
	return LP_ANY(piece, pieces, piece->effect) ? doubt_effect(resolver, pieces, start)
						    : doubt_without_effects(pieces);
}

bool lp_line_owns_loop(const struct lp_landmarks *landmarks, unsigned int number, const struct lp_block *header)
{
	bool has_test = false;

	LP_EACH(landmark, landmarks) {
		if (landmark->line > number || !lp_block_is_in_loop(landmark->block, header))
			continue;
		if (landmark->line < number)
			return false;
		has_test |= landmark->node->instruction.flow == LP_FLOW_BRANCH;
	}
	return has_test;
}
