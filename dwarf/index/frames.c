/* Inline stacks, from tables that are read a unit at a time. */
#include "../reader/parallel.h"
#include "frame_table.h"

struct lp_frame_finder {
	struct lp_index *index;
	struct lp_map tables;	 /* by unit */
	struct lp_map by_offset; /* pointers to those, by their units' offsets */
};

struct lp_frame_finder *lp_frame_finder_new(struct lp_binary *binary, const struct lp_notices *notices)
{
	struct lp_frame_finder *finder = LP_NEW(struct lp_frame_finder);

	*finder = (struct lp_frame_finder){ lp_index_new(binary), LP_MAP_OF(struct lp_frame_table),
					    LP_MAP_OF(struct lp_frame_table *) };

	LP_SCOPED(lp_error) *err = lp_index_missing_units(finder->index);

	if (err)
		lp_notice(notices, LP_WARNING, "some inline frames are missing: %s\n%s", err->message, err->hint ?: "");
	return finder;
}

/* It may be unread. NULL where no unit covers the address. */
static struct lp_frame_table *table_at(struct lp_frame_finder *finder, uint64_t link_address)
{
	struct lp_binary *binary = finder->index->binary;
	Dwarf_Off offset;
	Dwarf_Die die;
	bool is_new;

	if (!lp_binary_unit_offset_at(binary, link_address, &offset))
		return NULL;
	struct lp_frame_table **table = lp_map_insert(&finder->by_offset, &offset, sizeof(offset), &is_new);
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
	lp_frame_table_read(((void **)tables)[number]);
}

void lp_frames_expect(struct lp_frame_finder *finder, uint64_t link_address)
{
	table_at(finder, link_address);
}

void lp_frames_read_expected(struct lp_frame_finder *finder)
{
	lp_run_jobs(finder->tables.values.count, read_job, finder->tables.values.items);
}

struct lp_source_frames lp_frames_at(struct lp_frame_finder *finder, uint64_t link_address)
{
	struct lp_frame_table *table = table_at(finder, link_address);

	if (!table)
		return (struct lp_source_frames){ 0 };
	lp_frame_table_read(table);
	return lp_frame_table_at(table, link_address, &finder->index->arena);
}

void lp_frame_finder_free(struct lp_frame_finder *finder)
{
	if (!finder)
		return;
	LP_EACH(table, &finder->tables.values)
		lp_frame_table_release(*table);
	lp_map_release(&finder->tables);
	lp_map_release(&finder->by_offset);
	lp_index_free(finder->index);
	free(finder);
}
