/* The list of a binary's units, those in dwz and .dwo files included. */
#include "../reader/unit.h"
#include "internal/dwarf/folded.h"
#include "internal/dwarf/texts.h"

#include <dwarf.h>
#include <gelf.h>

struct lp_index *lp_index_new(struct lp_binary *binary)
{
	struct lp_index *index = LP_NEW(struct lp_index);

	index->binary = binary;
	index->bodies = LP_MAP_OF(struct lp_body);
	index->folded = LP_MAP_OF(struct lp_folded_functions);
	index->data_by_name = LP_MAP_OF(Dwarf_Die);
	return index;
}

static void release_unit(struct lp_unit *unit)
{
	LP_RELEASE(&unit->outline.routines);
	LP_RELEASE(&unit->outline.names);
	LP_RELEASE(&unit->lines.files);
	LP_RELEASE(&unit->lines.rows);
	LP_RELEASE(&unit->file_hashes);
	LP_RELEASE(&unit->hosts);
	LP_RELEASE(&unit->definitions);
	LP_RELEASE(&unit->copies);
	LP_RELEASE(&unit->calls);
}

void lp_index_free(struct lp_index *index)
{
	if (!index)
		return;
	LP_EACH(unit, &index->units)
		release_unit(*unit);
	LP_RELEASE(&index->units);
	lp_map_release(&index->names_asked);
	LP_RELEASE(&index->last_mentions.units);
	lp_map_release(&index->paths);
	lp_map_release(&index->bodies);
	lp_map_release(&index->folded);
	LP_RELEASE(&index->function_symbols);
	LP_RELEASE(&index->sequence_starts);
	lp_map_release(&index->data_by_name);
	lp_source_texts_free(index->texts);
	lp_arena_release(&index->arena);
	free(index);
}

/* Its strings were seen to end when it was opened, so any offset into them is a string. */
static struct lp_debug_file *read_file(struct lp_index *index, Dwarf *dwarf)
{
	const char *identity = elf_getident(dwarf_getelf(dwarf), NULL);
	struct lp_debug_file file = {
		.dwarf = dwarf,
		.info = lp_dwarf_section(dwarf, "info"),
		.abbrev = lp_dwarf_section(dwarf, "abbrev"),
		.str = lp_dwarf_section(dwarf, "str"),
		.str_offsets = lp_dwarf_section(dwarf, "str_offsets"),
		.line = lp_dwarf_section(dwarf, "line"),
		.line_str = lp_dwarf_section(dwarf, "line_str"),
		.addr = lp_dwarf_section(dwarf, "addr"),
		.ranges = lp_dwarf_section(dwarf, "ranges"),
		.rnglists = lp_dwarf_section(dwarf, "rnglists"),
		.swap = identity && (identity[EI_DATA] == ELFDATA2MSB) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__),
	};

	return lp_arena_copy(&index->arena, &file, sizeof(file));
}

const struct lp_debug_file *lp_index_main_file(struct lp_index *index)
{
	Dwarf *dwarf = lp_binary_try_dwarf(index->binary);

	if (index->main_file || !dwarf)
		return index->main_file;

	struct lp_debug_file *file = read_file(index, dwarf);
	Dwarf *alternate = dwarf_getalt(dwarf);

	file->alternate = alternate ? read_file(index, alternate) : NULL;
	return index->main_file = file;
}

/* NULL for a unit that is not in .debug_info, such as a type unit of DWARF 4. */
static struct lp_unit *new_unit(struct lp_index *index, const struct lp_debug_file *file, Dwarf_Die *die)
{
	struct lp_unit unit = { .index = index, .file = file, .die = *die };
	Dwarf_Off start = dwarf_dieoffset(die) - dwarf_cuoffset(die), end;

	if ((uintptr_t)die->addr - (uintptr_t)file->info.data >= file->info.size ||
	    dwarf_next_unit(file->dwarf, start, &end, NULL, &unit.version, &unit.abbrev_offset, &unit.address_size,
			    &unit.offset_size, NULL, NULL) != 0 ||
	    dwarf_dieoffset(die) >= LP_MIN(end, file->info.size))
		return NULL;
	unit.bytes = (struct lp_bytes){ file->info.data + start, LP_MIN(end, file->info.size) - start };
	return lp_arena_copy(&index->arena, &unit, sizeof(unit));
}

static struct lp_debug_file *read_split_file(struct lp_index *index, Dwarf_CU *unit)
{
	struct lp_debug_file *file = read_file(index, dwarf_cu_getdwarf(unit));

	file->abbrev = lp_unit_contribution(unit, DW_SECT_ABBREV, file->abbrev);
	file->line = lp_unit_contribution(unit, DW_SECT_LINE, file->line);
	file->str_offsets = lp_unit_contribution(unit, DW_SECT_STR_OFFSETS, file->str_offsets);
	file->rnglists = lp_unit_contribution(unit, DW_SECT_RNGLISTS, file->rnglists);
	return file;
}

static struct lp_unit *split_unit_of(struct lp_unit *skeleton)
{
	struct lp_index *index = skeleton->index;
	Dwarf_Die die = skeleton->die;
	LP_SCOPED(lp_error) *err = lp_binary_split_unit(index->binary, &die);
	struct lp_unit *split = err ? NULL : new_unit(index, read_split_file(index, die.cu), &die);

	if (!split) {
		index->unread_skeleton = skeleton->die;
		return skeleton;
	}
	split->skeleton = skeleton;
	return split;
}

static void add_units(struct lp_index *index, const struct lp_debug_file *file)
{
	Dwarf_Die die;
	uint8_t type;

	for (Dwarf_CU *cu = NULL; dwarf_get_units(file->dwarf, cu, &cu, NULL, &type, &die, NULL) == 0;) {
		struct lp_unit *unit = die.addr ? new_unit(index, file, &die) : NULL;

		if (unit)
			LP_PUSH(&index->units, type == DW_UT_skeleton ? split_unit_of(unit) : unit);
	}
}

const struct lp_units *lp_index_units(struct lp_index *index)
{
	if (index->has_units)
		return &index->units;
	for (const struct lp_debug_file *file = lp_index_main_file(index); file; file = file->alternate)
		add_units(index, file);
	LP_SORT_BY(unit, &index->units, (uintptr_t)(*unit)->bytes.data);
	index->has_units = true;
	return &index->units;
}

struct lp_unit *lp_index_unit_holding(struct lp_index *index, const void *byte)
{
	const struct lp_units *units = lp_index_units(index);
	size_t begun = LP_COUNT_LEADING(unit, units, (uintptr_t)(*unit)->bytes.data <= (uintptr_t)byte);
	struct lp_unit *last = begun ? units->items[begun - 1] : NULL;

	return last && (uintptr_t)byte - (uintptr_t)last->bytes.data < last->bytes.size ? last : NULL;
}

struct lp_error *lp_index_missing_units(struct lp_index *index)
{
	lp_index_units(index);

	Dwarf_Die skeleton = index->unread_skeleton;

	return skeleton.addr ? lp_binary_split_unit(index->binary, &skeleton) : NULL;
}
