/* Without marks, a line starts at those of its instructions that control gets to first, and again in each round. */
#include "pieces.h"

static void lp_pieces_release(struct lp_pieces *pieces)
{
	LP_RELEASE(&pieces->instructions);
	LP_RELEASE(pieces);
}
LP_DEFINE_SCOPED_VALUE(lp_pieces)

static bool is_flagged(const struct lp_landmark *instruction)
{
	return instruction->row->is_statement && instruction->row->address == instruction->node->instruction.address;
}

static void find_pieces(struct lp_pieces *pieces, unsigned int column, struct lp_routine *callee)
{
	const struct lp_landmark_list *all = &pieces->landmarks->instructions;

	for (size_t i = LP_COUNT_LEADING(it, all, it->line < pieces->line);
	     i < all->count && all->items[i].line == pieces->line; i++) {
		const struct lp_landmark *it = &all->items[i];

		if ((!column || it->column == column) &&
		    (!callee || lp_extents_contain(lp_routine_extents(callee), it->node->instruction.address)))
			LP_PUSH(&pieces->instructions, *it);
	}

	bool needs_flag = lp_unit_habits(pieces->landmarks->body->unit)->flags_starts &&
			  LP_ANY(it, &pieces->instructions, is_flagged(it));

	LP_EACH(instruction, &pieces->instructions) {
		if (!pieces->count || pieces->items[pieces->count - 1].first->block != instruction->block) {
			if (needs_flag && !is_flagged(instruction) && !lp_as_landmark(pieces, instruction))
				continue;
			LP_PUSH(pieces, { .first = instruction });
		}

		struct lp_line_piece *piece = &pieces->items[pieces->count - 1];

		piece->end = instruction + 1;
		piece->effect = piece->effect ?: lp_as_landmark(pieces, instruction);
	}
}

/* Whether the piece only prepares for a later one, ahead of the loop or the test that leads there. */
static bool is_hoisted(const struct lp_pieces *pieces, const struct lp_line_piece *piece)
{
	const struct lp_block *block = piece->first->block;
	bool is_before_test = lp_ends_in_earlier_test(pieces->landmarks, block, piece->first->line);

	LP_EACH(later, pieces) {
		const struct lp_block *loop = later->first->block->loop;
		bool is_deeper = loop && !lp_block_is_in_loop(block, loop);

		if (later == piece || !(is_before_test || is_deeper) || !lp_block_dominates(block, later->first->block))
			continue;
		while (is_deeper && loop->outer_loop && !lp_block_is_in_loop(block, loop->outer_loop))
			loop = loop->outer_loop;
		if (is_before_test || !lp_line_owns_loop(pieces->landmarks, pieces->line, loop))
			return true;
	}
	return false;
}

static void drop_hoisted(struct lp_pieces *pieces)
{
	for (size_t i = pieces->count; i--;) {
		struct lp_line_piece *piece = &pieces->items[i];

		if (!piece->effect && is_hoisted(pieces, piece)) {
			memmove(piece, piece + 1, (--pieces->count - i) * sizeof(*piece));
			pieces->has_hoisted = true;
		}
	}
}

/* A `break` may be a jump to a nop of the same line, which other paths share. The nop sees them all. */
static bool leads_to_start(const struct lp_pieces *pieces, const struct lp_line_piece *piece)
{
	const struct lp_block *block = piece->first->block;

	return piece->first->node == block->last && block->successors.count == 1 &&
	       LP_ANY(other, pieces,
		      other != piece && other->is_start && other->first->node == block->successors.items[0]->first);
}

/* Control gets to a landing pad, and perhaps to a `case`, by no jump that can be seen. */
static void find_first_reached(struct lp_pieces *pieces, bool of_effects)
{
	const struct lp_blocks *blocks = pieces->landmarks->blocks;
	LP_SCOPED_FREE bool *has_piece = lp_alloc(blocks->count, sizeof(bool));
	LP_SCOPED_FREE bool *is_reached = lp_alloc(blocks->count, sizeof(bool));
	bool is_found = false;

	LP_EACH(piece, pieces)
		has_piece[piece->first->block->number] = !of_effects || piece->effect;
	for (int from_all = blocks->graph->has_unknown_jumps; from_all < 2 && !is_found; from_all++) {
		LP_EACH(root, blocks) {
			if (from_all ? !root->is_root : root != blocks->entry)
				continue;
			is_reached[root->number] = true;
			if (!has_piece[root->number])
				lp_blocks_reach(root, LP_FORWARD, has_piece, is_reached);
		}
		LP_EACH(piece, pieces) {
			uint32_t number = piece->first->block->number;

			is_found |= *(of_effects ? &piece->has_first_effect : &piece->is_start) =
				is_reached[number] && has_piece[number];
		}
	}
}

static size_t count_likes(const struct lp_pieces *pieces, const struct lp_line_piece *piece,
			  const struct lp_landmark *end)
{
	size_t count = 0;

	for (const struct lp_landmark *it = piece->first; it < end; it++)
		count += lp_as_landmark(pieces, it) && lp_are_alike(it, piece->effect);
	return count;
}

/* A line that is alone in an unrolled loop has a twin for the rounds that are left over, which shows what one is. */
static bool repeats_twin(const struct lp_pieces *pieces, const struct lp_line_piece *piece,
			 const struct lp_landmark *effect)
{
	if (!piece->is_start || piece->first->block->loop != piece->first->block ||
	    !lp_are_alike(effect, piece->effect))
		return false;
	LP_EACH(twin, pieces) {
		size_t stride = twin->is_start && twin->effect && lp_are_alike(twin->effect, effect)
					? count_likes(pieces, twin, twin->end)
					: 0;

		if (stride && count_likes(pieces, piece, piece->end) % stride == 0 &&
		    count_likes(pieces, piece, effect) % stride == 0)
			return true;
	}
	return false;
}

/* LLVM leaves no sign of having unrolled or peeled a loop: a round does what the first did, after some other line. */
static bool starts_round(const struct lp_pieces *pieces, const struct lp_line_piece *piece,
			 const struct lp_landmark *instruction)
{
	const struct lp_landmark *effect = lp_as_landmark(pieces, instruction);

	if (!effect || (piece->has_first_effect && effect == piece->effect) ||
	    !LP_ANY(start, pieces, start->has_first_effect && lp_are_alike(start->effect, effect)) ||
	    !lp_hides_unrolling(pieces))
		return false;

	struct lp_arcs arcs = lp_arcs_into(pieces->landmarks, effect);

	return !LP_ANY(arc, &arcs, arc->from && arc->from->line == effect->line && arc->from != effect) ||
	       repeats_twin(pieces, piece, instruction);
}

/* Whether each way out of the function has a start, as the closing brace does that is given the epilogues. */
static bool are_at_all_exits(const struct lp_blocks *blocks, const struct lp_start *starts, size_t count)
{
	size_t exit_count = 0;

	for (size_t i = 0; i < count; i++)
		if (lp_block_around(blocks, starts[i].place.address)->last->instruction.flow != LP_FLOW_RETURN)
			return false;
	LP_EACH(block, blocks)
		exit_count += block->is_exit && !lp_block_is_dead_end(block);
	return exit_count == count;
}

static enum lp_doubt doubt_starts(struct lp_resolver *resolver, const struct lp_pieces *pieces,
				  const struct lp_start *starts, size_t count)
{
	const struct lp_body *body = starts->place.body;

	if (resolver->doubt || !body->routine || lp_routine_is_unoptimised(body->routine))
		return LP_NO_DOUBT;
	if (!pieces->count)
		return LP_DOUBT_UNREADABLE;

	const struct lp_landmark_list *all = &pieces->landmarks->instructions;

	if (starts->place.owner == body->routine && pieces->line == all->items[all->count - 1].line &&
	    are_at_all_exits(pieces->landmarks->blocks, starts, count))
		return LP_NO_DOUBT;
	if (lp_body_marks_statements(body) && !starts->edges.block)
		return LP_DOUBT_UNMARKED;
	if (starts->edges.block)
		return pieces->count > 1 ? LP_DOUBT_MOVED : LP_NO_DOUBT;
	return count > 1 ? LP_DOUBT_DUPLICATED : lp_doubt_pieces(resolver, pieces);
}

static enum lp_footing footing_of(const struct lp_pieces *pieces, const struct lp_line_piece *piece)
{
	enum lp_footing footing = LP_FOOTING_RESULT;

	for (const struct lp_landmark *it = piece->first; it < piece->end; it++) {
		const struct lp_instruction *instruction = &it->node->instruction;
		bool is_call = instruction->flow == LP_FLOW_CALL || instruction->flow == LP_FLOW_JUMP;

		if (lp_as_landmark(pieces, it))
			footing = LP_MAX(footing, is_call		  ? LP_FOOTING_CALL
						  : instruction->is_store ? LP_FOOTING_STORE
									  : LP_FOOTING_BRANCH);
	}
	return footing;
}

static struct lp_start start_at(const struct lp_statement *row, const struct lp_landmark *instruction)
{
	struct lp_start start = lp_start_at(row);

	start.place.address = instruction->node->instruction.address;
	start.place.view = start.place.address == instruction->row->address ? instruction->row->view : 0;
	start.place.position.column = instruction->column;
	return start;
}

static bool makes_address(const struct lp_pieces *pieces, const struct lp_node *node)
{
	return (node->instruction.reference && !node->instruction.loads_reference) ||
	       lp_code_register_use(pieces->landmarks->blocks->code, node).sets_constant;
}

/* A line may begin with constants that are made ahead of an earlier line's store. Memory is right only after that. */
static const struct lp_landmark *past_earlier_stores(const struct lp_pieces *pieces, const struct lp_line_piece *piece)
{
	const struct lp_landmark *start = piece->first;

	for (const struct lp_landmark *it = piece->first; it + 1 < piece->end && makes_address(pieces, it->node); it++)
		for (const struct lp_node *node = it->node + 1; node < it[1].node; node++) {
			const struct lp_landmark *effect = lp_landmark_at(pieces->landmarks, node);

			if (effect && (effect->line > pieces->line || !node->instruction.is_store))
				return start;
			start = effect ? it + 1 : start;
		}
	return start;
}

static void add_starts(struct lp_resolver *resolver, const struct lp_statement *row, const struct lp_pieces *pieces,
		       const struct lp_line_piece *piece, struct lp_starts *starts)
{
	const struct lp_landmark *round = piece->first;
	struct lp_start start = start_at(row, round);
	size_t known = starts->count;

	if (piece->is_start &&
	    (piece->effect || !lp_find_hoisted_starts(resolver, pieces->landmarks, piece->end - 1, start, starts)))
		LP_PUSH(starts, start_at(row, past_earlier_stores(pieces, piece)));
	for (const struct lp_landmark *it = piece->first; it < piece->end; it++) {
		if (starts_round(pieces, piece, it))
			LP_PUSH(starts, start_at(row, round));
		round = lp_as_landmark(pieces, it) ? it + 1 : round;
	}
	for (size_t i = known; i < starts->count; i++)
		starts->items[i].footing = footing_of(pieces, piece);
}

/* Even without optimisation, gcc gives a `goto` after an if-else to each side, but its line only to the first. */
static void add_lineless_jumps(const struct lp_statement *row, const struct lp_pieces *pieces, struct lp_starts *starts)
{
	const struct lp_graph *graph = pieces->landmarks->blocks->graph;
	const struct lp_landmark *jump = pieces->instructions.count == 1 ? pieces->instructions.items : NULL;

	if (!jump || jump->node->instruction.flow != LP_FLOW_JUMP || jump->node == graph->items ||
	    !lp_unit_habits(row->body->unit)->says_unoptimised || lp_unit_marks_statements(row->body->unit))
		return;

	unsigned int above = lp_position_at(row->body, jump->node[-1].instruction.address).line;

	for (const struct lp_node *node = jump->node + 1; node < graph->items + graph->count; node++) {
		const struct lp_row *own = lp_row_in_force(row->body, node->instruction.address);

		if (!own || own->line <= above || own->line >= pieces->line)
			return;
		if (node->instruction.flow == LP_FLOW_JUMP &&
		    node->instruction.target == jump->node->instruction.target &&
		    own->address != node->instruction.address)
			LP_PUSH(starts, start_at(row, jump))->place.address = node->instruction.address;
	}
}

void lp_find_unmarked_starts(struct lp_resolver *resolver, const struct lp_statements *rows, struct lp_routine *callee,
			     struct lp_starts *starts)
{
	const struct lp_statement *row = rows->items;
	LP_SCOPED(lp_pieces) pieces = { .landmarks = lp_landmarks_of(resolver, row, false), .line = row->row->line };
	size_t known = starts->count;

	find_pieces(&pieces, resolver->point->source_column ? row->row->column : 0, callee);
	if (lp_is_only_panic(resolver->code, &pieces)) {
		lp_refuse(resolver,
			  lp_error_at(LP_NO_CODE, resolver->point->column,
				      "line %u has no code left but the panic of a check that failed", pieces.line));
		return;
	}
	drop_hoisted(&pieces);
	find_first_reached(&pieces, false);
	find_first_reached(&pieces, true);
	LP_EACH(piece, &pieces)
		piece->is_start &= !leads_to_start(&pieces, piece);
	LP_EACH(piece, &pieces)
		add_starts(resolver, row, &pieces, piece, starts);
	add_lineless_jumps(row, &pieces, starts);
	if (starts->count == known) {
		LP_PUSH(starts, lp_start_at(row));
		pieces.count = 0;
	}

	enum lp_doubt doubt = doubt_starts(resolver, &pieces, &starts->items[known], starts->count - known);

	for (size_t i = known; i < starts->count; i++)
		starts->items[i].doubt = doubt;
}
