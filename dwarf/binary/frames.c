/* Inline stacks, from the index's routines and line tables, which are read a unit at a time. */
#include "../index/unit.h"
#include "private.h"

enum { MAX_DEPTH = 256, FEW_UNITS = 64 };

/* Addresses that have fallen in a tenth of the units mostly fall in the rest too, and all cores can read those. */
static void count_unit(struct lp_binary *binary)
{
	const struct lp_units *units = lp_index_units(binary->frames.index);

	if (++binary->frames.units_read == LP_MAX(units->count / 10, FEW_UNITS))
		lp_units_prepare(units);
}

static void open_index(struct lp_binary *binary)
{
	binary->frames.index = lp_index_new(binary);
	LP_SCOPED(lp_error) *err = lp_index_missing_units(binary->frames.index);

	if (err)
		lp_notice(binary->notices, LP_WARNING, "some inline frames are missing: %s\n%s", err->message,
			  err->hint ?: "");
}

static struct lp_unit *unit_at(struct lp_binary *binary, uint64_t link_address)
{
	Dwarf_Die die;

	if (!lp_binary_unit_at(binary, link_address, &die))
		return NULL;
	if (!binary->frames.index)
		open_index(binary);
	struct lp_unit *unit = lp_index_unit_holding(binary->frames.index, die.addr);

	if (unit && !unit->outline.is_read)
		count_unit(binary);
	return unit;
}

static struct lp_position position_at(struct lp_unit *unit, uint64_t link_address)
{
	struct lp_rows rows = lp_unit_rows_in(unit, (struct lp_extent){ 0, link_address + 1 });

	while (rows.count && !rows.items[rows.count - 1].is_last)
		rows.count--;
	if (!rows.count)
		return (struct lp_position){ 0 };
	const struct lp_row *row = &rows.items[rows.count - 1];

	return (struct lp_position){ lp_unit_file(unit, row->file_number), row->line, row->column };
}

static struct lp_routine *innermost_at(struct lp_unit *unit, uint64_t link_address)
{
	/* Where no routine is, the index would go on to search the symbols. */
	if (unit->hosts.count && !lp_address_ranges_find(&unit->hosts, link_address))
		return NULL;
	const struct lp_body *body = lp_unit_body_at(unit, link_address);

	return body ? lp_body_innermost_at(body, link_address) : NULL;
}

struct lp_source_frames lp_binary_frames_at(struct lp_binary *binary, uint64_t link_address)
{
	struct lp_unit *unit = unit_at(binary, link_address);

	if (!unit)
		return (struct lp_source_frames){ 0 };
	struct lp_position position = position_at(unit, link_address);
	struct lp_routine *routine = innermost_at(unit, link_address);
	struct lp_source_frame frames[MAX_DEPTH];
	size_t count = 0;

	if (!routine && position.file)
		frames[count++] = (struct lp_source_frame){ .file = position.file, .line = position.line };
	for (; routine && count < MAX_DEPTH; routine = lp_routine_parent(routine)) {
		struct lp_position definition = lp_routine_definition(routine);

		frames[count++] = (struct lp_source_frame){ lp_routine_name(routine), position.file, position.line,
							    definition.line, definition.file };
		if (!routine->is_inlined)
			break;
		position = lp_routine_call(routine);
	}
	return (struct lp_source_frames){ lp_arena_copy(&binary->arena, frames, count * sizeof(*frames)), count };
}
