/*
 * One hit per execution. A line has many rows: its statement's code is scattered, it may hold several statements, and
 * loops and branches get duplicated. This keeps the rows where the first statement starts, one in each duplicate.
 */
#include "landmarks.h"

static bool is_mark(const struct lp_statement *statement)
{
	return statement->row->is_statement && statement->owner && lp_body_marks_statements(statement->body);
}

static bool is_statement(const struct lp_statement *statement)
{
	return statement->row->is_statement;
}

/* Marks cannot always be told apart by copy, and need not be. */
static const void *group_of(const struct lp_statement *statement)
{
	return is_mark(statement) || !statement->owner ? (const void *)statement->body : statement->owner;
}

/* Rows that start a statement come first, but gcc loses some marks, and then any instruction of the line must do. */
static bool goes_before(const struct lp_statement *a, const struct lp_statement *b, bool is_column_given)
{
	bool (*is_start)(const struct lp_statement *) = is_column_given ? is_mark : is_statement;

	if (is_start(a) != is_start(b))
		return is_start(a);
	return a->row->column - 1u < b->row->column - 1u; /* 0 is for unknown, and comes last */
}

/* Of a line that holds several functions, such as a lambda and its parent, the leftmost counts. */
static bool is_like(const struct lp_statement *statement, const struct lp_statement *leftmost, bool is_column_given)
{
	if (!lp_is_same_function(statement->owner, leftmost->owner))
		return false;
	if (is_column_given || is_mark(leftmost))
		return statement->row->column == leftmost->row->column && is_mark(statement) == is_mark(leftmost);
	return is_statement(statement) == is_statement(leftmost);
}

static void add_to_group(struct lp_map *groups, const void *group, const struct lp_statement *statement)
{
	struct lp_statements *rows = lp_map_insert(groups, &group, sizeof(group), NULL);

	LP_PUSH(rows, *statement);
}

static void form_groups(const struct lp_statements *line, unsigned int column, struct lp_map *groups)
{
	LP_SCOPED(lp_map) served = { 0 };
	const struct lp_statement *leftmost = NULL;

	LP_EACH(statement, line)
		if (statement->row->column >= column && (!leftmost || goes_before(statement, leftmost, column)))
			leftmost = statement;
	if (!leftmost)
		return;
	LP_EACH(statement, line) {
		const void *group = group_of(statement);

		if (!is_like(statement, leftmost, column))
			continue;
		add_to_group(groups, group, statement);
		lp_map_insert(&served, &group, sizeof(group), NULL);
	}
	/* A copy may have no row that starts a statement: clang flags one only where the line changes. */
	LP_EACH(statement, line) {
		const void *group = is_mark(leftmost) ? statement->body : group_of(statement);

		if (!column && !is_statement(statement) && lp_is_same_function(statement->owner, leftmost->owner) &&
		    !lp_map_find(&served, &group, sizeof(group)))
			add_to_group(groups, group_of(statement), statement);
	}
}

/*
 * A coroutine is resumed in the middle of the line that suspended it, and of the loops around that, which then seem to
 * start there too. Unoptimised code is in the order of the source, so the first start is the true one.
 */
static void correct_for_resumption(struct lp_starts *starts, size_t first, bool is_split)
{
	bool is_unsure = is_split || starts->count > first + 1;

	if (starts->count > first && lp_routine_is_unoptimised(starts->items[first].place.body->routine))
		starts->count = first + 1;
	for (size_t i = first; is_unsure && i < starts->count; i++)
		starts->items[i].doubt = LP_DOUBT_RESUMED;
}

void lp_find_starts(struct lp_resolver *resolver, const struct lp_statements *line, struct lp_starts *starts)
{
	LP_SCOPED(lp_map) groups = LP_MAP_OF(struct lp_statements);
	LP_SCOPED_FREE struct lp_statements marked = { 0 }, unmarked = { 0 };

	/* A line may be in code of both kinds, whose rows mean different things. */
	LP_EACH(statement, line)
		LP_PUSH(lp_body_marks_statements(statement->body) ? &marked : &unmarked, *statement);
	form_groups(&marked, resolver->point->source_column, &groups);
	form_groups(&unmarked, resolver->point->source_column, &groups);
	LP_EACH_VALUE(struct lp_statements, rows, &groups) {
		enum lp_coroutine_part part = lp_coroutine_part(resolver, rows->items->body->routine);
		size_t known = starts->count;

		if (is_mark(rows->items))
			lp_find_marked_starts(resolver, rows, starts);
		else if (part != LP_COROUTINE_CLEANUP || rows->items->owner != rows->items->body->routine)
			lp_find_unmarked_starts(resolver, rows, NULL, starts);
		/* Every mark seems to go on from another, or to be passed by. */
		if (starts->count == known && is_mark(rows->items)) {
			LP_PUSH(starts, lp_start_at(rows->items));
			starts->items[known].doubt = LP_DOUBT_MERGED;
		}
		if (part && rows->items->owner == rows->items->body->routine)
			correct_for_resumption(starts, known, line->items->body != line->items[line->count - 1].body);
		LP_RELEASE(rows);
	}
}

/* An inlined copy has one DW_AT_entry_pc, but gcc marks each duplicate with a row for the function's definition. */
static void find_marked_entries(struct lp_resolver *resolver, const struct lp_copy *copy, struct lp_starts *starts)
{
	struct lp_position definition = lp_routine_definition(copy->routine);
	LP_SCOPED_FREE struct lp_statements marks = { 0 };
	struct lp_unit *unit = copy->body->unit;

	LP_EACH(extent, &copy->body->extents) {
		struct lp_rows rows = lp_unit_rows_in(unit, *extent);

		LP_EACH(row, &rows)
			if (row->line == definition.line && row->column == definition.column && row->is_statement &&
			    lp_unit_file(unit, row->file_number) == definition.file &&
			    lp_body_copy_for(copy->body, row, definition) == copy->routine)
				LP_PUSH(&marks, { row, definition.file, copy->body, copy->routine });
	}
	if (marks.count)
		lp_find_marked_starts(resolver, &marks, starts);
	else
		LP_PUSH(starts, { .place = { .address = copy->entry, .view = lp_routine_entry_view(copy->routine) } });
}

/* Other compilers do not say where a copy is entered. It is where the line of its call starts, as far as it is the
 * call. */
static void find_unmarked_entries(struct lp_resolver *resolver, const struct lp_copy *copy, struct lp_starts *starts)
{
	struct lp_position position = lp_routine_call(copy->routine);
	struct lp_row row = { .address = copy->entry, .line = position.line };
	struct lp_statement call = { &row, position.file, copy->body, lp_routine_parent(copy->routine) };

	lp_find_unmarked_starts(resolver, &(struct lp_statements){ .items = &call, .count = 1 }, copy->routine, starts);
	LP_EACH(start, starts)
		start->place.view = LP_LAST_VIEW;
}

void lp_find_inlined_entries(struct lp_resolver *resolver, const struct lp_copy *copy, struct lp_starts *starts)
{
	if (lp_body_marks_statements(copy->body))
		find_marked_entries(resolver, copy, starts);
	else
		find_unmarked_entries(resolver, copy, starts);
	LP_EACH(start, starts)
		start->place = (struct lp_place){ .kind = LP_SITE_ENTRY,
						  .body = copy->body,
						  .owner = copy->routine,
						  .position = lp_routine_definition(copy->routine),
						  .address = start->place.address,
						  .view = start->place.view };
}

static bool can_stand_in(struct lp_resolver *resolver, const struct lp_start *start, const struct lp_node *end)
{
	const struct lp_instruction *instruction = &end->instruction;
	bool changes_nothing = instruction->flow == LP_FLOW_JUMP || instruction->is_inert;

	if (resolver->options->reads_nothing)
		return (changes_nothing || instruction->flow == LP_FLOW_NEXT) &&
		       lp_counting_stand_in(resolver->code, lp_code_graph(resolver->code, start->place.body), end);
	return changes_nothing && !lp_code_refusal(resolver->code, instruction) &&
	       start->place.address == start->edges.block->first->instruction.address;
}

/* A site that only some edges lead to rightly goes at their other ends, or else gets a guard. */
void lp_add_start(struct lp_resolver *resolver, const struct lp_start *start)
{
	const struct lp_block *block = start->edges.block;
	const struct lp_block_list *own = &start->edges.predecessors;
	struct lp_place place = start->place;

	if (!block) {
		lp_add_site(resolver, &place);
		return;
	}
	if (LP_ALL(before, own, can_stand_in(resolver, start, (*before)->last))) {
		LP_EACH(before, own)
			lp_add_site_on(resolver, &place, (*before)->last->instruction.address);
		return;
	}

	uint64_t join = block->first->instruction.address;
	uint64_t *ends = LP_ARENA_ARRAY(&resolver->sites->arena, uint64_t, own->count);
	bool is_within = place.address >= join && place.address <= block->last->instruction.address;

	place.stays_in_block = true;
	for (size_t i = 0; i < own->count; i++)
		ends[i] = own->items[i]->last->instruction.address;

	struct lp_site *site = lp_add_site_on(resolver, &place, is_within ? place.address : join);

	if (site && own->count < block->predecessors.count)
		site->join = (struct lp_join){ join, ends, own->count };
}
