/* Inline stacks, from tables that are read a unit at a time. */
#include "../index/frame_table.h"
#include "../reader/parallel.h"
#include "private.h"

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

/* It may be unread. NULL where no unit covers the address. */
static struct lp_frame_table *table_at(struct lp_binary *binary, uint64_t link_address)
{
	Dwarf_Off offset;
	Dwarf_Die die;
	bool is_new;

	if (!lp_binary_unit_offset_at(binary, link_address, &offset))
		return NULL;
	if (!binary->frames.index)
		open_index(binary);
	struct lp_frame_table **table = lp_map_insert(&binary->frames.by_offset, &offset, sizeof(offset), &is_new);
	struct lp_unit *unit = is_new && lp_binary_unit_at(binary, link_address, &die)
				       ? lp_index_unit_holding(binary->frames.index, die.addr)
				       : NULL;

	/* Damaged DWARF can give one unit many offsets, and no two threads may read one unit. */
	if (unit) {
		*table = lp_map_insert(&binary->frames.tables, &unit, sizeof(unit), NULL);
		(*table)->unit = unit;
	}
	return *table;
}

static void read_job(void *tables, size_t number)
{
	lp_frame_table_read(((void **)tables)[number]);
}

void lp_binary_expect_frames(struct lp_binary *binary, uint64_t link_address)
{
	table_at(binary, link_address);
}

void lp_binary_read_expected_frames(struct lp_binary *binary)
{
	lp_run_jobs(binary->frames.tables.values.count, read_job, binary->frames.tables.values.items);
}

struct lp_source_frames lp_binary_frames_at(struct lp_binary *binary, uint64_t link_address)
{
	struct lp_frame_table *table = table_at(binary, link_address);

	if (!table)
		return (struct lp_source_frames){ 0 };
	lp_frame_table_read(table);
	return lp_frame_table_at(table, link_address, &binary->arena);
}

void lp_binary_release_frames(struct lp_binary *binary)
{
	LP_EACH(table, &binary->frames.tables.values)
		lp_frame_table_release(*table);
	lp_map_release(&binary->frames.tables);
	lp_map_release(&binary->frames.by_offset);
	lp_index_free(binary->frames.index);
}
