/* Inline stacks, from tables that are read a unit at a time. */
#include "../index/frame_table.h"
#include "../index/parallel.h"
#include "private.h"

enum { FEW_UNITS = 64 };

static void open_index(struct lp_binary *binary)
{
	binary->frames.index = lp_index_new(binary);
	binary->frames.tables = LP_MAP_OF(struct lp_frame_table);
	binary->frames.by_offset = LP_MAP_OF(struct lp_frame_table *);
	LP_SCOPED(lp_error) *err = lp_index_missing_units(binary->frames.index);

	if (err)
		lp_notice(binary->notices, LP_WARNING, "some inline frames are missing: %s\n%s", err->message,
			  err->hint ?: "");
}

static struct lp_frame_table *table_of(struct lp_binary *binary, struct lp_unit *unit)
{
	struct lp_frame_table *table = lp_map_insert(&binary->frames.tables, &unit, sizeof(unit), NULL);

	table->unit = unit;
	return table;
}

static void read_job(void *tables, size_t number)
{
	lp_frame_table_read(((void **)tables)[number]);
}

/* Addresses that have fallen in a tenth of the units mostly fall in the rest too, and all cores can read those. */
static void read_ahead(struct lp_binary *binary)
{
	const struct lp_units *units = lp_index_units(binary->frames.index);

	if (binary->frames.by_offset.values.count != LP_MAX(units->count / 10, FEW_UNITS))
		return;
	LP_EACH(unit, units)
		table_of(binary, *unit);
	lp_run_jobs(binary->frames.tables.values.count, read_job, binary->frames.tables.values.items);
}

static struct lp_frame_table *read_table_at(struct lp_binary *binary, uint64_t link_address)
{
	Dwarf_Die die;
	struct lp_unit *unit = lp_binary_unit_at(binary, link_address, &die)
				       ? lp_index_unit_holding(binary->frames.index, die.addr)
				       : NULL;
	struct lp_frame_table *table = unit ? table_of(binary, unit) : NULL;

	read_ahead(binary);
	if (table)
		lp_frame_table_read(table);
	return table;
}

struct lp_source_frames lp_binary_frames_at(struct lp_binary *binary, uint64_t link_address)
{
	Dwarf_Off offset;
	bool is_new;

	if (!lp_binary_unit_offset_at(binary, link_address, &offset))
		return (struct lp_source_frames){ 0 };
	if (!binary->frames.index)
		open_index(binary);
	struct lp_frame_table **table = lp_map_insert(&binary->frames.by_offset, &offset, sizeof(offset), &is_new);

	if (is_new)
		*table = read_table_at(binary, link_address);
	return *table ? lp_frame_table_at(*table, link_address, &binary->arena) : (struct lp_source_frames){ 0 };
}

void lp_binary_release_frames(struct lp_binary *binary)
{
	LP_EACH(table, &binary->frames.tables.values)
		lp_frame_table_release(*table);
	lp_map_release(&binary->frames.tables);
	lp_map_release(&binary->frames.by_offset);
	lp_index_free(binary->frames.index);
}
