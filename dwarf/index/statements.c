/*
 * Which copy of which function a row belongs to. For most compilers it is the innermost one at the row's address. But
 * gcc's statement marks take no room: one may stand among the instructions of another function, and outside its own.
 */
#include "../reader/unit.h"
#include "internal/base/file.h"
#include "internal/dwarf/symbols.h"

struct lp_routine *lp_body_innermost_at(const struct lp_body *body, uint64_t link_address)
{
	struct lp_routine *innermost = body->routine;

	if (!innermost)
		return NULL;
	for (struct lp_routine *inner = innermost + 1; inner <= innermost + innermost->descendant_count;) {
		if (inner->is_inlined && lp_extents_contain(lp_routine_extents(inner), link_address))
			innermost = inner++;
		else
			inner += inner->descendant_count + 1;
	}
	return innermost;
}

/* Lower is nearer. At one address, the order of the views tells an ending copy from a starting one. */
static uint64_t distance_to(struct lp_routine *copy, const struct lp_row *row)
{
	enum { STARTED_HERE = 0, INSIDE = UINT16_MAX + 1, ENDS_HERE, STARTS_LATER, APART };
	struct lp_extents extents = lp_routine_extents(copy);
	uint64_t entry = lp_routine_entry(copy), distance = UINT64_MAX;

	if (copy->is_inlined && row->address == entry && lp_routine_entry_view(copy) != LP_LAST_VIEW)
		return row->view >= lp_routine_entry_view(copy) ? STARTED_HERE + row->view - lp_routine_entry_view(copy)
								: STARTS_LATER;
	if (lp_extents_contain(extents, row->address))
		return INSIDE;
	if (entry && entry < row->address)
		distance = APART + row->address - entry;
	LP_EACH(extent, &extents) {
		if (extent->to == row->address)
			return ENDS_HERE;
		distance = LP_MIN(distance, APART + (extent->to < row->address ? row->address - extent->to
									       : extent->from - row->address));
	}
	return distance;
}

static bool is_defined_at(struct lp_routine *routine, struct lp_position position)
{
	struct lp_position own = lp_routine_definition(routine);

	return own.line == position.line && own.file == position.file && own.column == position.column;
}

struct lp_routine *lp_body_copy_for(const struct lp_body *body, const struct lp_row *row, struct lp_position definition)
{
	struct lp_routine *host = body->routine, *best = NULL;
	uint64_t best_distance = UINT64_MAX;

	for (struct lp_routine *copy = host; host && copy <= host + host->descendant_count; copy++) {
		if (copy != host && !copy->is_inlined) {
			copy += copy->descendant_count;
			continue;
		}
		uint64_t distance = is_defined_at(copy, definition) ? distance_to(copy, row) : UINT64_MAX;

		if (distance != UINT64_MAX && distance <= best_distance) {
			best = copy;
			best_distance = distance;
		}
	}
	return best;
}

/* A lambda, or a member of a local class: the lines after it are its parent's again. */
static bool is_nested(struct lp_routine *routine)
{
	return lp_routine_root(routine)->parent_distance;
}

static int by_position(const void *a, const void *b)
{
	const struct lp_position *first = a, *second = b;

	return LP_COMPARE((uintptr_t)first->file, (uintptr_t)second->file) ?: LP_COMPARE(first->line, second->line) ?: LP_COMPARE(first->column, second->column);
}

static void list_definitions(struct lp_unit *unit)
{
	LP_EACH(routine, &lp_unit_outline(unit)->routines) {
		if (routine->is_declaration || (routine->is_inlined && !unit->outline.has_foreign_origins) ||
		    is_nested(routine))
			continue;

		struct lp_position position = lp_routine_definition(routine);

		if (position.file && position.line)
			LP_PUSH(&unit->definitions,
				{ position, routine->is_inlined ? lp_routine_root(routine) : routine });
	}
	LP_SORT(&unit->definitions, by_position);
}

static size_t count_definitions_up_to(struct lp_unit *unit, struct lp_position position)
{
	if (!unit->definitions.count)
		list_definitions(unit);
	return LP_COUNT_LEADING(definition, &unit->definitions, by_position(&definition->position, &position) <= 0);
}

/* The last function that starts before the position. */
static const struct lp_definition *definition_around(struct lp_unit *unit, struct lp_position position)
{
	size_t count = count_definitions_up_to(unit, position);

	return count && unit->definitions.items[count - 1].position.file == position.file
		       ? &unit->definitions.items[count - 1]
		       : NULL;
}

unsigned int lp_unit_next_definition(struct lp_unit *unit, struct lp_position position)
{
	size_t count = count_definitions_up_to(unit, position);
	bool has_next =
		count < unit->definitions.count && unit->definitions.items[count].position.file == position.file;

	return has_next ? unit->definitions.items[count].position.line : UINT32_MAX;
}

static void list_copies(struct lp_unit *unit)
{
	LP_EACH(routine, &lp_unit_outline(unit)->routines)
		if (routine->has_code)
			LP_PUSH(&unit->copies, { lp_routine_definition(routine), routine });
	LP_SORT_BY(copy, &unit->copies, (uintptr_t)copy->position.file, copy->position.line, copy->position.column);
}

static void add_if_copy(struct lp_routine *routine, struct lp_routine *function, struct lp_routines *copies)
{
	if ((lp_routine_definition(function).line || lp_routine_root(routine) == lp_routine_root(function)) &&
	    lp_routine_entry(routine) && lp_routine_body(routine))
		LP_PUSH(copies, routine);
}

void lp_unit_find_copies(struct lp_unit *unit, struct lp_routine *function, struct lp_routines *copies)
{
	enum { PASSES_WORTH_A_SORT = 8 };
	struct lp_position definition = lp_routine_definition(function);

	if (unit->copy_searches++ < PASSES_WORTH_A_SORT) {
		LP_EACH(routine, &lp_unit_outline(unit)->routines)
			if (routine->has_code && is_defined_at(routine, definition))
				add_if_copy(routine, function, copies);
		return;
	}
	if (!unit->copies.count)
		list_copies(unit);
	for (size_t i = LP_COUNT_LEADING(copy, &unit->copies, by_position(&copy->position, &definition) < 0);
	     i < unit->copies.count && by_position(&unit->copies.items[i].position, &definition) == 0; i++)
		add_if_copy(unit->copies.items[i].routine, function, copies);
}

void lp_unit_find_defined_at(struct lp_unit *unit, const char *file, unsigned int line, struct lp_routines *hosts)
{
	for (size_t i = count_definitions_up_to(unit, (struct lp_position){ file, line, UINT32_MAX }); i--;) {
		const struct lp_definition *definition = &unit->definitions.items[i];

		if (definition->position.file != file || definition->position.line != line)
			return;
		if (lp_routine_entry(definition->routine))
			LP_PUSH(hosts, definition->routine);
	}
}

/* Whether the position is in a nested function, which is known to have no more of its parent than its call. */
static bool is_in_nested(struct lp_routine *routine, struct lp_position position)
{
	struct lp_position start = lp_routine_definition(routine), call = lp_routine_call(routine);

	if (!is_nested(routine) || (start.file && (start.file != position.file || start.line > position.line)))
		return false;
	return call.file != position.file || call.line != position.line || call.column < position.column;
}

bool lp_statement_find_owner(struct lp_statement *statement)
{
	struct lp_unit *unit = statement->body->unit;
	const struct lp_row *row = statement->row;
	struct lp_position position = { statement->file, row->line, row->column ?: UINT32_MAX };
	struct lp_routine *innermost = statement->owner = lp_body_innermost_at(statement->body, row->address);

	if (!innermost || !lp_unit_marks_statements(unit))
		return true;
	for (struct lp_routine *around = innermost; around;
	     around = around->is_inlined ? lp_routine_parent(around) : NULL)
		if (is_in_nested(around, position)) {
			statement->owner = around;
			return true;
		}

	const struct lp_definition *definition = definition_around(unit, position);
	struct lp_routine *copy = definition ? lp_body_copy_for(statement->body, row, definition->position) : NULL;

	if (copy) {
		statement->owner = copy;
	} else if (definition && !row->is_last) {
		statement->owner = lp_routine_root(definition->routine);
		return !statement->owner->has_code || row->address != statement->body->entry;
	}
	return true;
}

static bool is_in_file(struct lp_unit *unit, uint32_t file_number, const char *path)
{
	const struct lp_line_table *table = &unit->lines;
	const char *name = file_number < table->files.count ? table->files.items[file_number].name : NULL;

	return name && !strcmp(lp_basename(name), lp_basename(path)) && lp_unit_file(unit, file_number) == path;
}

/* A function may end with a row that has no instruction. */
static bool is_in_padding(const struct lp_statement *statement)
{
	struct lp_unit *unit = statement->body->unit;

	if (statement->body->routine || !unit || !unit->hosts.count)
		return false;

	const struct lp_symbol *symbol = lp_binary_symbol_at(unit->index->binary, statement->row->address);

	return !symbol || (symbol->size && statement->row->address - symbol->link_address >= symbol->size);
}

/* At the first row of each extent of a copy. Padding and hoisted instructions, which have no line, are passed. */
static void add_call(struct lp_unit *unit, struct lp_routine *routine)
{
	struct lp_extents extents = lp_routine_extents(routine);
	const struct lp_body *body = lp_routine_body(routine);
	struct lp_position call = lp_routine_call(routine);
	struct lp_row row = { .line = call.line, .column = call.column, .is_statement = true };

	if (body && lp_body_marks_statements(body))
		return;
	LP_EACH(extent, &extents) {
		struct lp_rows rows = lp_unit_rows_in(unit, *extent);
		const struct lp_row *first =
			LP_FIND(it, &rows, it->line && body && lp_extents_contain(body->extents, it->address));

		if (!first)
			continue;
		row.address = first->address;
		LP_PUSH(&unit->calls, { lp_arena_copy(&unit->index->arena, &row, sizeof(row)), call.file, body,
					lp_routine_parent(routine) });
	}
}

/* Without marks, a line that only calls an inlined function has no row. The copy's pieces stand in for rows. */
void lp_unit_find_inlined_calls(struct lp_unit *unit, struct lp_line_range lines, struct lp_statements *statements)
{
	if (!unit->has_calls && (!lp_unit_marks_statements(unit) || lp_unit_habits(unit)->clones_without_marks))
		LP_EACH(routine, &lp_unit_outline(unit)->routines)
			if (routine->is_inlined)
				add_call(unit, routine);
	unit->has_calls = true;
	LP_EACH(call, &unit->calls)
		if (call->file == lines.file && call->row->line >= lines.first && call->row->line <= lines.last)
			LP_PUSH(statements, *call);
}

/* gcc repeats the row that is in force just before it starts another, even at the start of the next function. */
static bool is_empty(struct lp_unit *unit, const struct lp_row *row)
{
	return !row->is_statement && !row->is_last && lp_unit_marks_statements(unit);
}

void lp_unit_find_statements(struct lp_unit *unit, struct lp_line_range lines, struct lp_statements *statements)
{
	LP_EACH(row, &lp_unit_rows(unit)->rows) {
		if (row->line < lines.first || row->line > lines.last ||
		    !is_in_file(unit, row->file_number, lines.file) || is_empty(unit, row))
			continue;

		struct lp_statement statement = { .row = row,
						  .file = lines.file,
						  .body = lp_unit_body_at(unit, row->address) };

		if (statement.body && !is_in_padding(&statement) && lp_statement_find_owner(&statement))
			LP_PUSH(statements, statement);
	}
}
