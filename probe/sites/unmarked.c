/* Without marks, a line starts at those of its instructions that control gets to first, and again in each round. */
#include "landmarks.h"

/* A line's instructions in one block. */
struct piece {
	const struct lp_landmark *first, *end;
	const struct lp_landmark *effect; /* the first that is a landmark, or NULL */
	bool is_start, has_first_effect;
};

struct line {
	struct lp_resolver *resolver;
	const struct lp_landmarks *landmarks;
	struct lp_landmark_list instructions;
	LP_VECTOR(struct piece) pieces;
};

static void line_release(struct line *line)
{
	LP_RELEASE(&line->instructions);
	LP_RELEASE(&line->pieces);
}
LP_DEFINE_SCOPED_VALUE(line)

static const struct lp_landmark *as_landmark(const struct line *line, const struct lp_landmark *instruction)
{
	return instruction->row->is_last ? lp_landmark_at(line->landmarks, instruction->node) : NULL;
}

static int number_to_instruction(const void *line, const void *instruction)
{
	return LP_COMPARE(*(const unsigned int *)line, ((const struct lp_landmark *)instruction)->line);
}

static bool is_flagged(const struct lp_landmark *instruction)
{
	return instruction->row->is_statement && instruction->row->address == instruction->node->instruction.address;
}

static void find_pieces(struct line *line, struct lp_position position, struct lp_routine *callee)
{
	const struct lp_landmark_list *all = &line->landmarks->instructions;
	const struct lp_landmark *it =
		all->count ? bsearch(&position.line, all->items, all->count, sizeof(*it), number_to_instruction) : NULL;

	while (it && it > all->items && it[-1].line == position.line)
		it--;
	for (; it && it < all->items + all->count && it->line == position.line; it++)
		if ((!position.column || it->column == position.column) &&
		    (!callee || lp_extents_contain(lp_routine_extents(callee), it->node->instruction.address)))
			LP_PUSH(&line->instructions, *it);
	bool needs_flag = false;

	LP_EACH(instruction, &line->instructions)
		needs_flag |= is_flagged(instruction) && lp_unit_habits(line->landmarks->body->unit)->flags_starts;
	LP_EACH(instruction, &line->instructions) {
		if (!line->pieces.count ||
		    line->pieces.items[line->pieces.count - 1].first->block != instruction->block) {
			if (needs_flag && !is_flagged(instruction))
				continue;
			LP_PUSH(&line->pieces, { .first = instruction });
		}

		struct piece *piece = &line->pieces.items[line->pieces.count - 1];

		piece->end = instruction + 1;
		piece->effect = piece->effect ?: as_landmark(line, instruction);
	}
}

/* Whether the line is the head of the loop, or calls an inlined function that has it. */
static bool owns_loop(const struct line *line, const struct lp_block *header)
{
	unsigned int number = line->instructions.items->line;
	bool has_test = false;

	LP_EACH(landmark, line->landmarks) {
		if (landmark->line > number || !lp_block_is_in_loop(landmark->block, header))
			continue;
		if (landmark->line < number)
			return false;
		has_test |= landmark->node->instruction.flow == LP_FLOW_BRANCH;
	}
	return has_test;
}

/* Whether the piece only prepares for a later one, ahead of the loop or the test that leads there. */
static bool is_hoisted(const struct line *line, const struct piece *piece)
{
	const struct lp_block *block = piece->first->block;
	bool is_before_test = lp_ends_in_earlier_test(line->landmarks, block, piece->first->line);

	LP_EACH(later, &line->pieces) {
		const struct lp_block *loop = later->first->block->loop;
		bool is_deeper = loop && !lp_block_is_in_loop(block, loop);

		if (later == piece || !(is_before_test || is_deeper) || !lp_block_dominates(block, later->first->block))
			continue;
		while (is_deeper && loop->outer_loop && !lp_block_is_in_loop(block, loop->outer_loop))
			loop = loop->outer_loop;
		if (is_before_test || !owns_loop(line, loop))
			return true;
	}
	return false;
}

static void drop_hoisted(struct line *line)
{
	for (size_t i = line->pieces.count; i--;) {
		struct piece *piece = &line->pieces.items[i];

		if (!piece->effect && is_hoisted(line, piece))
			memmove(piece, piece + 1, (--line->pieces.count - i) * sizeof(*piece));
	}
}

/* A `break` may be a jump to a nop of the same line, which other paths share. The nop sees them all. */
static bool leads_to_start(const struct line *line, const struct piece *piece)
{
	const struct lp_block *block = piece->first->block;

	LP_EACH(other, &line->pieces)
		if (other != piece && other->is_start && piece->first->node == block->last &&
		    block->successors.count == 1 && other->first->node == block->successors.items[0]->first)
			return true;
	return false;
}

/* Control gets to a landing pad, and perhaps to a `case`, by no jump that can be seen. */
static void find_first_reached(struct line *line, bool of_effects)
{
	const struct lp_blocks *blocks = line->landmarks->blocks;
	LP_SCOPED_FREE bool *has_piece = lp_alloc(blocks->count, sizeof(bool));
	LP_SCOPED_FREE bool *is_reached = lp_alloc(blocks->count, sizeof(bool));
	bool is_found = false;

	LP_EACH(piece, &line->pieces)
		has_piece[piece->first->block->number] = !of_effects || piece->effect;
	for (int from_all = blocks->graph->has_unknown_jumps; from_all < 2 && !is_found; from_all++) {
		LP_EACH(root, blocks) {
			if (from_all ? !root->is_root : root != blocks->entry)
				continue;
			is_reached[root->number] = true;
			if (!has_piece[root->number])
				lp_blocks_reach(root, LP_FORWARD, has_piece, is_reached);
		}
		LP_EACH(piece, &line->pieces) {
			uint32_t number = piece->first->block->number;

			is_found |= *(of_effects ? &piece->has_first_effect : &piece->is_start) =
				is_reached[number] && has_piece[number];
		}
	}
}

static bool is_like(const struct lp_landmark *a, const struct lp_landmark *b)
{
	const struct lp_instruction *first = &a->node->instruction, *second = &b->node->instruction;

	return a->column == b->column && a->row->line == b->row->line && a->row->column == b->row->column &&
	       first->flow == second->flow && (first->flow != LP_FLOW_CALL || first->target == second->target);
}

static const struct piece *start_like(const struct line *line, const struct lp_landmark *effect)
{
	LP_EACH(piece, &line->pieces)
		if (piece->has_first_effect && is_like(piece->effect, effect))
			return piece;
	return NULL;
}

static size_t count_likes(const struct line *line, const struct piece *piece, const struct lp_landmark *end)
{
	size_t count = 0;

	for (const struct lp_landmark *it = piece->first; it < end; it++)
		count += as_landmark(line, it) && is_like(it, piece->effect);
	return count;
}

/* A line that is alone in an unrolled loop has a twin for the rounds that are left over, which shows what one is. */
static bool repeats_twin(const struct line *line, const struct piece *piece, const struct lp_landmark *effect)
{
	if (!piece->is_start || piece->first->block->loop != piece->first->block || !is_like(effect, piece->effect))
		return false;
	LP_EACH(twin, &line->pieces) {
		size_t stride = twin->is_start && twin->effect && is_like(twin->effect, effect)
					? count_likes(line, twin, twin->end)
					: 0;

		if (stride && count_likes(line, piece, piece->end) % stride == 0 &&
		    count_likes(line, piece, effect) % stride == 0)
			return true;
	}
	return false;
}

/* LLVM leaves no sign of having unrolled or peeled a loop: a round does what the first did, after some other line. */
static bool starts_round(const struct line *line, const struct piece *piece, const struct lp_landmark *instruction)
{
	const struct lp_landmark *effect = as_landmark(line, instruction);

	if (!effect || (piece->has_first_effect && effect == piece->effect) || !start_like(line, effect) ||
	    !lp_unit_habits(line->landmarks->body->unit)->hides_unrolling)
		return false;

	struct lp_arcs arcs = lp_arcs_into(line->landmarks, effect);

	LP_EACH(arc, &arcs)
		if (arc->from && arc->from->line == effect->line && arc->from != effect)
			return repeats_twin(line, piece, instruction);
	return true;
}

static struct lp_start start_at(const struct lp_statement *row, const struct lp_landmark *instruction)
{
	struct lp_start start = lp_start_at(row);

	start.place.address = instruction->node->instruction.address;
	start.place.view = start.place.address == instruction->row->address ? instruction->row->view : 0;
	start.place.position.column = instruction->column;
	return start;
}

void lp_find_unmarked_starts(struct lp_resolver *resolver, const struct lp_statements *rows, struct lp_routine *callee,
			     struct lp_starts *starts)
{
	const struct lp_statement *row = rows->items;
	LP_SCOPED(line) line = { resolver, .landmarks = lp_landmarks_of(resolver, row, false) };
	size_t known = starts->count;

	find_pieces(&line,
		    (struct lp_position){ row->file, row->row->line,
					  resolver->point->source_column ? row->row->column : 0 },
		    callee);
	drop_hoisted(&line);
	find_first_reached(&line, false);
	find_first_reached(&line, true);
	LP_EACH(piece, &line.pieces)
		piece->is_start &= !leads_to_start(&line, piece);
	LP_EACH(piece, &line.pieces) {
		const struct lp_landmark *round = piece->first;

		if (piece->is_start &&
		    (piece->effect ||
		     !lp_find_hoisted_starts(resolver, line.landmarks, piece->end - 1, start_at(row, round), starts))) {
			LP_PUSH(starts, start_at(row, round));
			resolver->unmarked_count +=
				row->owner && lp_unit_marks_statements(row->body->unit) &&
				(round->block->successors.count > 1 || lp_last_mark_in(row->body, round->block));
		}
		for (const struct lp_landmark *it = piece->first; it < piece->end; it++) {
			if (starts_round(&line, piece, it))
				LP_PUSH(starts, start_at(row, round));
			round = as_landmark(&line, it) ? it + 1 : round;
		}
	}
	if (starts->count == known)
		LP_PUSH(starts, lp_start_at(row));
}
