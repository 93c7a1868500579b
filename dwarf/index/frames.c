/*
 * Inline stacks, from a table of each unit's lines and inlined copies. A profile can have a hundred thousand addresses,
 * all over the file, and reading each one's DIEs through libdw takes longer than skimming all of them once.
 */
#include "internal/dwarf/frames.h"

#include "../reader/parallel.h"
#include "../reader/range_lists.h"
#include "internal/dwarf/symbols.h"

#include <dwarf.h>

enum { MAX_CHAIN = 8, MAX_INLINE_DEPTH = 256, NO_FILE = INT32_MAX };

struct numbered_line {
	uint32_t file_number, line;
};

struct table_line {
	uint64_t link_address;
	struct numbered_line place;
};

struct table_copy {
	const char *name; /* NULL where it takes libdw to name the function and find its definition */
	struct numbered_line definition, call;
	uint32_t routine_number, descendant_count, first_extent, extent_count;
};

struct frame_table {
	struct lp_unit *unit;
	bool is_read;
	LP_VECTOR(struct table_line) lines;  /* by address */
	LP_VECTOR(struct table_copy) copies; /* parents first */
	struct lp_extent_list extents;	     /* of the inlined copies, in their order */
	struct lp_address_ranges hosts;	     /* items are the numbers of out-of-line copies */
};

struct lp_frame_finder {
	struct lp_index *index;
	struct lp_map tables;	 /* by unit */
	struct lp_map by_offset; /* pointers to those, by their units' offsets */
};

/* Tables last, and there are thousands. */
#define SHRINK(vector)     \
	((vector)->items = \
		 lp_resize((vector)->items, (vector)->capacity = (vector)->count + 1, sizeof(*(vector)->items)))

/* A row that repeats the last is left out, but only within one function. */
static void read_lines(struct frame_table *table)
{
	bool was_read = table->unit->lines.has_rows;
	struct lp_line_table *lines = lp_unit_rows(table->unit);
	struct numbered_line last = { NO_FILE, 0 };
	uint64_t host_end = 0;

	LP_RESERVE(&table->lines, lines->rows.count);
	LP_EACH(row, &lines->rows) {
		bool is_past_host = row->address >= host_end;

		if (!row->is_last || (!is_past_host && row->line == last.line && row->file_number == last.file_number))
			continue;
		last = LP_PUSH(&table->lines, { row->address, { row->file_number, row->line } })->place;
		if (is_past_host) {
			const struct lp_address_range *host = lp_address_ranges_find(&table->hosts, row->address);

			host_end = host ? host->end : 0;
		}
	}
	SHRINK(&table->lines);
	if (!was_read) {
		LP_RELEASE(&lines->rows);
		lines->has_rows = false;
		lines->stacked_count = 0;
	}
}

/* Fills in what is still missing of a place. */
static void read_place(const struct lp_walker *walker, unsigned int file, unsigned int line,
		       struct numbered_line *place)
{
	struct lp_raw_value value;

	if (place->file_number == NO_FILE && (value = lp_walker_value(walker, file)).form)
		place->file_number = value.number;
	place->line = place->line ?: lp_walker_value(walker, line).number;
}

/* A C function's name is whole as it stands in its DIE, or in that one's origin. */
static void describe(struct lp_walker *walker, const struct lp_routine *routine, struct table_copy *copy)
{
	const uint8_t *entry = routine->is_inlined ? routine->origin : routine->entry;
	const char *name = NULL;

	for (size_t i = 0; i < MAX_CHAIN && entry && lp_walker_seek(walker, entry); i++) {
		name = name ?: lp_walker_value(walker, DW_AT_name).string;
		read_place(walker, DW_AT_decl_file, DW_AT_decl_line, &copy->definition);
		if (name && copy->definition.file_number != NO_FILE && copy->definition.line) {
			copy->name = name;
			return;
		}
		entry = lp_walker_origin(walker);
	}
}

/* The linker leaves the DIEs of the code that it drops, with addresses near 0 or -1. */
static void add_host(struct frame_table *table, size_t first_extent)
{
	for (size_t i = first_extent; i < table->extents.count; i++) {
		struct lp_extent extent = table->extents.items[i];

		if (lp_binary_has_code_at(table->unit->index->binary, extent.from))
			LP_PUSH(&table->hosts, { extent.from, extent.to, .item = table->copies.count });
	}
	table->extents.count = first_extent;
}

static void add_copy(struct frame_table *table, struct lp_walker *walker, struct lp_range_reader *ranges,
		     const struct lp_routine *routine)
{
	struct table_copy copy = { .definition.file_number = NO_FILE,
				   .call.file_number = NO_FILE,
				   .routine_number = routine - table->unit->outline.routines.items,
				   .descendant_count = routine->descendant_count,
				   .first_extent = table->extents.count };

	if (routine->has_code && lp_walker_seek(walker, routine->entry)) {
		lp_read_ranges(ranges, walker, &table->extents);
		if (routine->is_inlined)
			read_place(walker, DW_AT_call_file, DW_AT_call_line, &copy.call);
		else
			add_host(table, copy.first_extent);
		if (table->unit->root.habits.language == LP_LANGUAGE_C)
			describe(walker, routine, &copy);
	}
	copy.extent_count = table->extents.count - copy.first_extent;
	LP_PUSH(&table->copies, copy);
}

static void read_copies(struct frame_table *table)
{
	bool was_read = table->unit->outline.is_read;
	struct lp_outline *outline = lp_unit_outline(table->unit);

	if (!outline->routines.count)
		return;
	LP_SCOPED(lp_walker) walker = lp_walker_start(table->unit);
	struct lp_range_reader ranges = lp_range_reader_start(&walker);

	LP_RESERVE(&table->copies, outline->routines.count);
	LP_EACH(routine, &outline->routines)
		if (routine->has_code || routine->parent_distance || routine->descendant_count)
			add_copy(table, &walker, &ranges, routine);
	SHRINK(&table->copies);
	SHRINK(&table->extents);
	lp_address_ranges_index(&table->hosts);
	/* Outlines are larger than tables, and this one will hardly be needed again. */
	if (!was_read && table->unit->root.habits.language == LP_LANGUAGE_C && !outline->has_foreign_origins) {
		LP_RELEASE(&outline->routines);
		LP_RELEASE(&outline->names);
		outline->is_read = false;
	}
}

/* It touches nothing but its unit, so different tables may be read at once. */
static void read_table(struct frame_table *table)
{
	if (table->is_read)
		return;
	read_copies(table);
	read_lines(table);
	table->is_read = true;
}

/* A row from before the start of the code that holds the address is another function's. */
static struct numbered_line line_at(const struct frame_table *table, uint64_t start, uint64_t link_address)
{
	size_t begun = LP_COUNT_BEGUN(&table->lines, link_address);

	return begun && table->lines.items[begun - 1].link_address >= start ? table->lines.items[begun - 1].place
									    : (struct numbered_line){ NO_FILE, 0 };
}

/* The copies that hold an address, outermost first. */
static size_t find_nest(const struct frame_table *table, const struct lp_address_range *host, uint64_t link_address,
			const struct table_copy **nest)
{
	size_t depth = 0;
	const struct table_copy *outer = nest[depth++] = &table->copies.items[host->item], *inner = outer + 1;

	while (inner <= outer + outer->descendant_count && depth < MAX_INLINE_DEPTH) {
		struct lp_extents extents = { table->extents.items + inner->first_extent, inner->extent_count };

		if (lp_extents_contain(extents, link_address))
			outer = nest[depth++] = inner++;
		else
			inner += inner->descendant_count + 1;
	}
	return depth;
}

static struct lp_source_frame frame_of(struct lp_unit *unit, const struct table_copy *copy, struct numbered_line place)
{
	const char *file = lp_unit_file(unit, place.file_number);

	if (!copy)
		return (struct lp_source_frame){ .file = file, .line = place.line };
	if (copy->name)
		return (struct lp_source_frame){ copy->name, file, place.line, copy->definition.line,
						 lp_unit_file(unit, copy->definition.file_number) };
	struct lp_routine *routine = &lp_unit_outline(unit)->routines.items[copy->routine_number];
	struct lp_position definition = lp_routine_definition(routine);

	return (struct lp_source_frame){ lp_routine_name(routine), file, place.line, definition.line, definition.file };
}

struct lp_frame_finder *lp_frame_finder_new(struct lp_binary *binary, const struct lp_notices *notices)
{
	struct lp_frame_finder *finder = LP_NEW(struct lp_frame_finder);

	*finder = (struct lp_frame_finder){ lp_index_new(binary), LP_MAP_OF(struct frame_table),
					    LP_MAP_OF(struct frame_table *) };

	LP_SCOPED(lp_error) *err = lp_index_missing_units(finder->index);

	if (err)
		lp_notice(notices, LP_WARNING, "some inline frames are missing: %s\n%s", err->message, err->hint ?: "");
	return finder;
}

/* It may be unread. NULL where no unit covers the address. */
static struct frame_table *table_at(struct lp_frame_finder *finder, uint64_t link_address)
{
	struct lp_binary *binary = finder->index->binary;
	Dwarf_Off offset;
	Dwarf_Die die;
	bool is_new;

	if (!lp_binary_unit_offset_at(binary, link_address, &offset))
		return NULL;
	struct frame_table **table = lp_map_insert(&finder->by_offset, &offset, sizeof(offset), &is_new);
	struct lp_unit *unit = is_new && lp_binary_unit_at(binary, link_address, &die)
				       ? lp_index_unit_holding(finder->index, die.addr)
				       : NULL;

	/* Damaged DWARF can give one unit many offsets, and no two threads may read one unit. */
	if (unit) {
		*table = lp_map_insert(&finder->tables, &unit, sizeof(unit), NULL);
		(*table)->unit = unit;
	}
	return *table;
}

static void read_job(void *tables, size_t number)
{
	read_table(((void **)tables)[number]);
}

void lp_frames_expect(struct lp_frame_finder *finder, uint64_t link_address)
{
	table_at(finder, link_address);
}

void lp_frames_read_expected(struct lp_frame_finder *finder)
{
	lp_run_jobs(finder->tables.values.count, read_job, finder->tables.values.items);
}

/* The part of an out-of-line function that holds the address, or NULL. *table may be NULL too. */
static const struct lp_address_range *host_at(struct lp_frame_finder *finder, uint64_t link_address,
					      struct frame_table **table)
{
	if (!(*table = table_at(finder, link_address)))
		return NULL;
	read_table(*table);
	return lp_address_ranges_find(&(*table)->hosts, link_address);
}

/* For assembly, and for the room for patches that gcc leaves between a symbol and the start of its function's DIE. */
static struct lp_source_frame frame_outside_hosts(struct lp_frame_finder *finder, const struct frame_table *table,
						  uint64_t link_address)
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(finder->index->binary, link_address);
	bool is_in_symbol = symbol && link_address - symbol->link_address < symbol->size;
	struct lp_source_frame frame = { 0 };
	struct frame_table *later;

	if (table)
		frame = frame_of(table->unit, NULL,
				 line_at(table, is_in_symbol ? symbol->link_address : 0, link_address));
	if (frame.file || !is_in_symbol)
		return frame;

	const struct lp_address_range *host = host_at(finder, symbol->link_address + symbol->size - 1, &later);

	if (!host || host->start < link_address)
		return frame;
	frame = frame_of(later->unit, &later->copies.items[host->item], (struct numbered_line){ NO_FILE, 0 });
	frame.file = frame.function_file;
	frame.line = frame.function_line;
	return frame;
}

struct lp_source_frames lp_frames_at(struct lp_frame_finder *finder, uint64_t link_address)
{
	struct frame_table *table;
	const struct lp_address_range *host = host_at(finder, link_address, &table);
	const struct table_copy *nest[MAX_INLINE_DEPTH];

	if (!host) {
		struct lp_source_frame frame = frame_outside_hosts(finder, table, link_address);

		return frame.file
			       ? (struct lp_source_frames){ lp_arena_copy(&finder->index->arena, &frame, sizeof(frame)),
							    1 }
			       : (struct lp_source_frames){ 0 };
	}

	struct numbered_line place = line_at(table, host->start, link_address);
	size_t depth = find_nest(table, host, link_address, nest);
	struct lp_source_frame *frames = LP_ARENA_ARRAY(&finder->index->arena, struct lp_source_frame, depth);

	for (size_t i = 0; i < depth; i++) {
		frames[i] = frame_of(table->unit, nest[depth - 1 - i], place);
		place = nest[depth - 1 - i]->call;
	}
	return (struct lp_source_frames){ frames, depth };
}

void lp_frame_finder_free(struct lp_frame_finder *finder)
{
	if (!finder)
		return;
	LP_EACH_VALUE(struct frame_table, table, &finder->tables) {
		LP_RELEASE(&table->lines);
		LP_RELEASE(&table->copies);
		LP_RELEASE(&table->extents);
		LP_RELEASE(&table->hosts);
	}
	lp_map_release(&finder->tables);
	lp_map_release(&finder->by_offset);
	lp_index_free(finder->index);
	free(finder);
}
