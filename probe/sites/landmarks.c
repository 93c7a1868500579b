/* A function's landmarks, and the arcs between them. This is the only walk that the rules for lines need. */
#include "landmarks.h"

static bool is_own_mark(const struct lp_statement *beside, unsigned int last_line, const struct lp_row *row)
{
	struct lp_statement mark = { .row = row, .file = beside->file, .body = beside->body };
	struct lp_position definition = lp_routine_definition(beside->owner);
	bool is_whole = definition.file == beside->file;

	if (!row->is_statement || (is_whole && (row->line < definition.line || row->line > last_line)) ||
	    lp_unit_file(mark.body->unit, row->file_number) != mark.file)
		return false;
	/* Finding the owner is slow, and only tells of a lambda or of two functions on a line. */
	if (is_whole && lp_unit_habits(mark.body->unit)->language == LP_LANGUAGE_C && row->line > definition.line &&
	    row->line < last_line)
		return true;
	return lp_statement_find_owner(&mark) && mark.owner && lp_is_same_function(mark.owner, beside->owner);
}

static void add_row(const struct lp_blocks *blocks, const struct lp_row *row, const struct lp_node *node,
		    struct lp_position position, struct lp_landmark_list *list)
{
	const struct lp_block *block = node ? lp_block_of(blocks, node) : NULL;

	if (block && !block->is_padding && position.line)
		LP_PUSH(list, { node, block, row, position.line, position.column, NULL });
}

static void find_marks(const struct lp_statement *beside, const struct lp_blocks *blocks,
		       struct lp_landmark_list *marks)
{
	unsigned int last_line = lp_unit_next_definition(beside->body->unit, lp_routine_definition(beside->owner));

	LP_EACH(extent, &beside->body->extents) {
		struct lp_rows rows = lp_unit_rows_in(beside->body->unit, *extent);

		LP_EACH(row, &rows)
			if (is_own_mark(beside, last_line, row))
				add_row(blocks, row, lp_graph_at(blocks->graph, row->address),
					(struct lp_position){ NULL, row->line, row->column }, marks);
	}
}

static size_t run_length(const struct lp_landmark_list *marks, const struct lp_landmark *first)
{
	const struct lp_landmark *end = first + 1;

	while (end < marks->items + marks->count && end->block == first->block && lp_is_same_place(end, first))
		end++;
	return end - first;
}

/* A macro's last statement is often empty. Its mark is then moved behind the block, where other paths pass it too. */
static void drop_macro_ends(const struct lp_body *body, struct lp_landmark_list *marks)
{
	enum { SHORTEST_MACRO = 3 }; /* do { ... } while (0) */
	LP_SCOPED(lp_map) macros = { 0 };
	size_t kept = 0;

	for (size_t i = 0; i < marks->count; i += run_length(marks, &marks->items[i]))
		if (run_length(marks, &marks->items[i]) >= SHORTEST_MACRO)
			lp_map_insert(&macros, (unsigned int[]){ marks->items[i].line, marks->items[i].column },
				      sizeof(unsigned int[2]), NULL);
	for (size_t i = 0, length; i < marks->count; i += length) {
		const struct lp_landmark *mark = &marks->items[i];

		length = run_length(marks, mark);
		if (length == 1 &&
		    lp_map_find(&macros, (unsigned int[]){ mark->line, mark->column }, sizeof(unsigned int[2])) &&
		    lp_row_in_force(body, mark->row->address)->line != mark->line)
			continue;
		memmove(&marks->items[kept], mark, length * sizeof(*mark));
		kept += length;
	}
	marks->count = kept;
}

/* For each node, the position of the copy's inlined call that it belongs to, if any. The caller frees it. */
static struct lp_position *find_calls(const struct lp_graph *graph, struct lp_routine *copy)
{
	struct lp_position *calls = lp_alloc(graph->count + 1, sizeof(*calls));

	for (struct lp_routine *callee = copy + 1; callee <= copy + copy->descendant_count;
	     callee += callee->descendant_count + 1) {
		struct lp_extents extents = callee->is_inlined ? lp_routine_extents(callee) : (struct lp_extents){ 0 };
		struct lp_position call = extents.count ? lp_routine_call(callee) : (struct lp_position){ 0 };

		call.file = call.file ?: "";
		LP_EACH(extent, &extents)
			LP_EACH_NODE_IN(node, graph, *extent)
				calls[node - graph->items] = call;
	}
	return calls;
}

/* gcc writes no row for code without a line, which then seems to go on from the `break` above it. */
static bool is_past_jump(struct lp_unit *unit, const struct lp_row *row, const struct lp_node *node)
{
	return node->instruction.address != row->address && node[-1].instruction.address == row->address &&
	       node[-1].instruction.flow == LP_FLOW_JUMP && node->instruction.flow != LP_FLOW_JUMP &&
	       lp_unit_habits(unit)->says_unoptimised;
}

static void find_instructions(const struct lp_statement *beside, const struct lp_blocks *blocks,
			      struct lp_landmark_list *instructions)
{
	const struct lp_graph *graph = blocks->graph;
	struct lp_unit *unit = beside->body->unit;
	bool is_copy = beside->owner && beside->owner->has_code;
	struct lp_extents extents = is_copy ? lp_routine_extents(beside->owner) : beside->body->extents;
	LP_SCOPED_FREE struct lp_position *calls = is_copy ? find_calls(graph, beside->owner) : NULL;

	LP_EACH(extent, &extents) {
		struct lp_rows rows = lp_unit_rows_in(unit, *extent);

		LP_EACH(row, &rows) {
			uint64_t end = row + 1 < rows.items + rows.count ? row[1].address : extent->to;
			struct lp_position own = { lp_unit_file(unit, row->file_number), row->line, row->column };

			/* A row that takes no room still says where its line starts. */
			struct lp_extent covered = { row->address, LP_MAX(end, row->address + 1) };

			LP_EACH_NODE_IN(node, graph, covered) {
				if (is_past_jump(unit, row, node))
					break;

				bool is_called = calls && calls[node - graph->items].file;
				struct lp_position position = is_called ? calls[node - graph->items] : own;

				if (position.file == beside->file && (row->is_last || row->is_statement) && row->line)
					add_row(blocks, row, node, position, instructions);
			}
		}
	}
}

/*
 * gcc writes a statement's mark even if no instruction follows in its block. The mark then has the address of the next
 * block, so a jump there passes only the later of the marks: from the first that can follow the last one passed.
 */
static void choose_mark(const struct lp_landmarks *marks, struct lp_arc *arc)
{
	const struct lp_landmark *first = arc->to, *end = lp_landmark_from(marks, first->node + 1), *mark;
	const struct lp_row *passed = lp_last_mark_in(marks->body, arc->via);

	/* Two paths that end alike were merged, and each kept its marks.
	 */
	for (mark = first; arc->from && arc->from->row == passed && mark < end; mark++)
		if (mark != arc->from && lp_is_same_place(mark, arc->from)) {
			arc->to = mark + 1;
			return;
		}
	if (marks->tracing) {
		lp_trace_jump(marks->tracing, arc);
		return;
	}
	for (mark = first; mark < end; mark++) {
		enum lp_succession succession = lp_succession(marks, arc->from, mark);

		if (succession != LP_CANNOT_FOLLOW) {
			arc->to = mark;
			arc->is_guessed = succession == LP_MAY_FOLLOW;
			return;
		}
	}

	/* Where a line has the instruction too, whatever comes there runs it. */
	unsigned int line = lp_row_in_force(marks->body, first->row->address)->line;

	for (mark = first; mark < end && mark->line != line;)
		mark++;
	arc->to = mark == end && !lp_may_pass_by(marks, arc->from, end - 1) ? first : mark;
}

/* With one way in, no other path can have left its marks at a block's start, unless that ended in a call. */
static bool may_skip_marks(const struct lp_block *via, const struct lp_block *to)
{
	enum lp_flow flow = via->last->instruction.flow;
	const struct lp_block *above = to;

	if (via + 1 == to && flow != LP_FLOW_JUMP)
		return false;
	while (above->number && (--above)->is_padding)
		continue;
	return to->predecessors.count > 1 || to->is_root || flow == LP_FLOW_INDIRECT_JUMP ||
	       lp_block_is_dead_end(above);
}

/* Adds the arcs from the last landmark of a block, or from outside into a root. */
static void add_arcs_from(struct lp_landmarks *landmarks, const struct lp_landmark *from, const struct lp_block *block,
			  const struct lp_block **seen_from)
{
	LP_SCOPED_FREE LP_VECTOR(const struct lp_block *) pending = { 0 };
	const struct lp_landmark *end = landmarks->items + landmarks->count;
	bool leaves = false;

	LP_PUSH(&pending, block);
	while (pending.count) {
		const struct lp_block *via = pending.items[--pending.count];

		leaves |= via->is_exit && !lp_block_is_dead_end(via);
		LP_EACH(next, &via->successors) {
			struct lp_arc arc = { lp_landmark_from(landmarks, (*next)->first), from, via, false };

			if (landmarks->lines.count && arc.to < end && arc.to->node == (*next)->first &&
			    may_skip_marks(via, *next))
				choose_mark(landmarks, &arc);
			if (arc.to < end && arc.to->block == *next) {
				LP_PUSH(&landmarks->arcs, arc);
			} else if (seen_from[(*next)->number] != block) {
				seen_from[(*next)->number] = block;
				LP_PUSH(&pending, *next);
			}
		}
	}
	if (leaves && from)
		LP_PUSH(&landmarks->arcs, { .from = from });
}

static void find_arcs(struct lp_landmarks *landmarks)
{
	LP_SCOPED_FREE const struct lp_block **seen_from = lp_alloc(landmarks->blocks->count + 1, sizeof(void *));
	const struct lp_landmark *end = landmarks->items + landmarks->count;

	landmarks->arcs.count = 0;
	LP_EACH(landmark, landmarks)
		if (landmark + 1 < end && landmark[1].block == landmark->block)
			LP_PUSH(&landmarks->arcs, { .from = landmark, .to = landmark + 1 });
		else
			add_arcs_from(landmarks, landmark, landmark->block, seen_from);
	LP_EACH(block, landmarks->blocks) {
		const struct lp_landmark *first = block->is_root ? lp_landmark_from(landmarks, block->first) : end;

		if (first < end && first->block == block)
			LP_PUSH(&landmarks->arcs, { .to = first });
		else if (block->is_root)
			add_arcs_from(landmarks, NULL, block, seen_from);
	}
	LP_SORT_BY(arc, &landmarks->arcs, (uintptr_t)arc->to, (uintptr_t)arc->via, (uintptr_t)arc->from);
}

static bool has_effect(const struct lp_landmark *landmark)
{
	const struct lp_instruction *instruction = &landmark->node->instruction;

	if (instruction->flow == LP_FLOW_JUMP)
		return landmark->block->is_exit;
	return instruction->is_store || (instruction->flow != LP_FLOW_NEXT && instruction->flow != LP_FLOW_RETURN);
}

const struct lp_landmarks *lp_landmarks_of(struct lp_resolver *resolver, const struct lp_statement *statement,
					   bool are_marks)
{
	struct lp_position definition = are_marks ? lp_routine_definition(statement->owner) : (struct lp_position){ 0 };
	const uintptr_t key[] = { (uintptr_t)statement->body, (uintptr_t)statement->file,
				  are_marks ? definition.line : (uintptr_t)statement->owner, definition.column,
				  are_marks };
	struct lp_landmark_list list = { 0 };
	bool is_new;
	struct lp_landmarks *landmarks;

	resolver->landmarks.value_size = sizeof(*landmarks);
	landmarks = lp_map_insert(&resolver->landmarks, key, sizeof(key), &is_new);
	if (!is_new)
		return landmarks;
	*landmarks = (struct lp_landmarks){ .blocks = lp_code_blocks(resolver->code, statement->body),
					    .body = statement->body,
					    .function = statement->owner };
	if (are_marks)
		find_marks(statement, landmarks->blocks, &list);
	else
		find_instructions(statement, landmarks->blocks, &landmarks->instructions);
	LP_EACH(instruction, &landmarks->instructions)
		if (instruction->row->is_last && has_effect(instruction))
			LP_PUSH(&list, *instruction);
	LP_SORT_BY(it, &landmarks->instructions, it->line, (uintptr_t)it->node, (uintptr_t)it->row);
	LP_SORT_BY(it, &list, (uintptr_t)it->node, (uintptr_t)it->row);
	if (are_marks)
		drop_macro_ends(statement->body, &list);
	landmarks->items = list.items;
	landmarks->count = list.count;

	const struct lp_syntax *syntax =
		are_marks && definition.file == statement->file ? lp_syntax_of(resolver, statement->owner) : NULL;

	if (syntax && list.count && lp_binary_arch(resolver->binary)->is_scheduled_across_blocks)
		lp_return_hoisted_marks(landmarks, syntax, &resolver->landmarks.arena);
	find_arcs(landmarks);
	if (are_marks) {
		lp_find_nesting(landmarks);
		if (syntax)
			landmarks->tracing = lp_tracing_new(landmarks, syntax);
		find_arcs(landmarks);
		if (landmarks->tracing)
			lp_find_deviations(resolver, landmarks->tracing);
		lp_find_folded_loops(landmarks);
	}
	return landmarks;
}
