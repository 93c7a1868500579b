/* What a routine's DIE says, read through libdw once. */
#include "../reader/unit.h"

#include "internal/dwarf/die.h"

enum { MAX_CHAIN = 8, MAX_EXTENTS = 1 << 16, MAX_BLOCK_DEPTH = 256 };

struct lp_routine_details {
	bool has_definition, has_extents, has_name;
	struct lp_routine *origin;
	struct lp_position definition;
	struct lp_extents extents;
	uint64_t entry;
	const char *name;
};

static struct lp_routine_details *details_of(struct lp_routine *routine)
{
	if (!routine->details)
		routine->details = LP_ARENA_NEW(&routine->unit->index->arena, struct lp_routine_details);
	return routine->details;
}

Dwarf_Die lp_routine_die(const struct lp_routine *routine)
{
	return (Dwarf_Die){ .addr = (void *)routine->entry, .cu = routine->unit->die.cu };
}

static struct lp_routine *find_origin(struct lp_routine *routine)
{
	struct lp_unit *unit = routine->unit;

	if (unit->outline.has_foreign_origins)
		unit = lp_index_unit_holding(unit->index, routine->origin);
	if (!unit)
		return NULL;

	__auto_type all = &lp_unit_outline(unit)->routines;
	size_t before = LP_COUNT_LEADING(it, all, (uintptr_t)it->entry < (uintptr_t)routine->origin);

	return before < all->count && all->items[before].entry == routine->origin ? &all->items[before] : NULL;
}

static struct lp_routine *origin_of(struct lp_routine *routine)
{
	if (!routine->origin)
		return NULL;
	if (!details_of(routine)->origin)
		routine->details->origin = find_origin(routine);
	return routine->details->origin;
}

struct lp_routine *lp_routine_root(struct lp_routine *routine)
{
	struct lp_routine *origin;

	for (size_t i = 0; i < MAX_CHAIN && (origin = origin_of(routine)); i++)
		routine = origin;
	return routine;
}

struct lp_routine *lp_routine_host(struct lp_routine *routine)
{
	while (routine->is_inlined && routine->parent_distance)
		routine = lp_routine_parent(routine);
	return routine;
}

/* The thousands of inlined copies of a function share what their origin says. */
static struct lp_routine *described_by(struct lp_routine *routine)
{
	return routine->is_inlined ? origin_of(routine) ?: routine : routine;
}

const char *lp_routine_name(struct lp_routine *routine)
{
	routine = described_by(routine);
	if (routine->name && routine->unit->root.habits.language == LP_LANGUAGE_C)
		return routine->name;

	struct lp_routine_details *details = details_of(routine);

	if (!details->has_name) {
		Dwarf_Die die = lp_routine_die(routine);
		LP_SCOPED_FREE char *name = lp_die_function_name(&die);

		details->name = lp_arena_strdup(&routine->unit->index->arena, name);
		details->has_name = true;
	}
	return details->name;
}

static struct lp_position read_position(struct lp_routine *routine, unsigned int file, unsigned int line,
					unsigned int column)
{
	Dwarf_Die die = lp_routine_die(routine), unit_die;
	Dwarf_Attribute attribute;
	struct lp_position position = { NULL, lp_die_number(&die, line, 0), lp_die_number(&die, column, 0) };
	Dwarf_Word number;

	/* A file's number counts in the unit where the attribute was found. */
	if (dwarf_formudata(dwarf_attr_integrate(&die, file, &attribute), &number) == 0 &&
	    dwarf_cu_die(attribute.cu, &unit_die, NULL, NULL, NULL, NULL, NULL, NULL)) {
		struct lp_unit *unit = attribute.cu == die.cu
					       ? routine->unit
					       : lp_index_unit_holding(routine->unit->index, unit_die.addr);

		position.file = unit ? lp_unit_file(unit, number) : NULL;
	}
	return position;
}

/* A Go function without a prologue has no row for its own line. Its parameters are declared there, if it has any. */
static unsigned int line_above_body(struct lp_routine *routine, struct lp_rows rows)
{
	Dwarf_Die die = lp_routine_die(routine);
	unsigned int line = rows.items[0].line;
	bool has_other_lines = false;

	LP_EACH(row, &rows) {
		if (row->is_prologue_end)
			return line;
		has_other_lines |= row->line != line;
	}
	LP_EACH_CHILD(child, &die)
		if (dwarf_tag(&child) == DW_TAG_formal_parameter && lp_die_number(&child, DW_AT_decl_line, 0))
			return LP_MIN(lp_die_number(&child, DW_AT_decl_line, 0), line);
	return line - (has_other_lines && line > 1);
}

/* Go gives an out-of-line function no line, and one that was inlined no file; the rows of the first tell. */
static void complete_from_rows(struct lp_routine *routine, struct lp_position *position)
{
	bool is_go = lp_unit_habits(routine->unit)->language == LP_LANGUAGE_GO;

	for (size_t i = 0; is_go && routine->is_abstract && i < routine->unit->outline.routines.count; i++) {
		struct lp_routine *copy = &routine->unit->outline.routines.items[i];

		if (copy->origin == routine->entry && !copy->is_inlined && !copy->is_abstract)
			routine = copy;
	}

	struct lp_extents extents = routine->is_inlined ? (struct lp_extents){ 0 } : lp_routine_extents(routine);
	struct lp_rows rows = { 0 };

	LP_EACH(extent, &extents)
		if (extent->from == lp_routine_entry(routine))
			rows = lp_unit_rows_in(routine->unit, *extent);
	if (!rows.count || rows.items[0].address != lp_routine_entry(routine))
		return;
	position->file = position->file ?: lp_unit_file(routine->unit, rows.items[0].file_number);
	position->line = position->line ?: is_go ? line_above_body(routine, rows) : rows.items[0].line;
}

struct lp_position lp_routine_definition(struct lp_routine *routine)
{
	routine = described_by(routine);

	struct lp_routine_details *details = details_of(routine);

	if (!details->has_definition) {
		details->definition = read_position(routine, DW_AT_decl_file, DW_AT_decl_line, DW_AT_decl_column);
		if (!details->definition.file || !details->definition.line)
			complete_from_rows(routine, &details->definition);
		details->has_definition = true;
	}
	return details->definition;
}

struct lp_position lp_routine_call(struct lp_routine *routine)
{
	return read_position(routine, DW_AT_call_file, DW_AT_call_line, DW_AT_call_column);
}

static void read_extents(struct lp_routine *routine, struct lp_routine_details *details)
{
	struct lp_index *index = routine->unit->index;
	LP_SCOPED_FREE LP_VECTOR(struct lp_extent) extents = { 0 };
	Dwarf_Die die = lp_routine_die(routine);
	Dwarf_Addr base, from, to;

	/* Empty ranges are kept: they mark where an inlined copy has statements but no instructions. */
	for (ptrdiff_t next = 0;
	     extents.count < MAX_EXTENTS && (next = dwarf_ranges(&die, next, &base, &from, &to)) > 0;)
		if (from <= to && (routine->is_inlined || from < to))
			LP_PUSH(&extents, { from, to });
	if (dwarf_entrypc(&die, &details->entry) != 0 || !details->entry)
		details->entry = extents.count ? extents.items[0].from : 0;
	/* The linker leaves the DIEs of the code that it drops, with addresses near 0 or -1. */
	if (!routine->is_inlined && !lp_binary_has_code_at(index->binary, details->entry))
		details->entry = extents.count = 0;
	details->extents.items = LP_ARENA_ITEMS(&index->arena, &extents);
	details->extents.count = extents.count;
}

struct lp_extents lp_routine_extents(struct lp_routine *routine)
{
	if (!routine->has_code)
		return (struct lp_extents){ 0 };

	struct lp_routine_details *details = details_of(routine);

	if (!details->has_extents)
		read_extents(routine, details);
	details->has_extents = true;
	return details->extents;
}

uint64_t lp_routine_entry(struct lp_routine *routine)
{
	lp_routine_extents(routine);
	return routine->has_code ? routine->details->entry : 0;
}

uint32_t lp_routine_entry_view(struct lp_routine *routine)
{
	Dwarf_Die die = lp_routine_die(routine);

	return dwarf_hasattr(&die, DW_AT_GNU_entry_view) ? lp_die_number(&die, DW_AT_GNU_entry_view, 0) : LP_LAST_VIEW;
}

static void find_labels(Dwarf_Die *scope, unsigned int depth, struct lp_line_numbers *lines)
{
	int line;

	LP_EACH_CHILD(child, scope) {
		if (dwarf_tag(&child) == DW_TAG_label && dwarf_decl_line(&child, &line) == 0)
			LP_PUSH(lines, line);
		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_BLOCK_DEPTH)
			find_labels(&child, depth + 1, lines);
	}
}

void lp_routine_find_labels(struct lp_routine *routine, struct lp_line_numbers *lines)
{
	Dwarf_Die die = lp_routine_die(routine);

	lp_die_follow(&die, DW_AT_abstract_origin, &die); /* a copy may lack some of what its origin has */
	find_labels(&die, 0, lines);
}

bool lp_extents_contain(struct lp_extents extents, uint64_t link_address)
{
	return LP_ANY(extent, &extents, extent->from <= link_address && link_address < extent->to);
}
