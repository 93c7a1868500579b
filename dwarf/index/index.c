/* The list of a binary's units, those in dwz and .dwo files included. */
#include "../reader/unit.h"
#include "internal/dwarf/assignments.h"
#include "internal/dwarf/folded.h"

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
	lp_map_release(&index->data_by_name);
	lp_source_flows_free(index->flows);
	lp_arena_release(&index->arena);
	free(index);
}

/* Where the file keeps a section: ".debug_str", ".zdebug_str" and ".debug_str.dwo" are all `str`. */
static struct lp_bytes *section_named(struct lp_debug_file *file, const char *name)
{
	const struct {
		const char *name;
		struct lp_bytes *bytes;
	} sections[] = {
		{ "info", &file->info }, { "abbrev", &file->abbrev },	  { "str", &file->str },
		{ "line", &file->line }, { "line_str", &file->line_str }, { "str_offsets", &file->str_offsets },
		{ "addr", &file->addr }, { "ranges", &file->ranges },	  { "rnglists", &file->rnglists },
	};

	if (strncmp(name, ".debug_", strlen(".debug_")) != 0 && strncmp(name, ".zdebug_", strlen(".zdebug_")) != 0)
		return NULL;
	name = strchr(name, '_') + 1;
	for (size_t i = 0, length = strcspn(name, "."); i < LP_COUNT(sections); i++)
		if (strlen(sections[i].name) == length && !strncmp(name, sections[i].name, length))
			return sections[i].bytes;
	return NULL;
}

/* With a NUL at its end, any offset into a section of strings is a string. */
static void drop_unterminated_tail(struct lp_bytes *strings)
{
	while (strings->size && strings->data[strings->size - 1])
		strings->size--;
}

/* libdw has already decompressed the sections in place. */
static struct lp_debug_file *read_file(struct lp_index *index, Dwarf *dwarf)
{
	struct lp_debug_file *file = LP_ARENA_NEW(&index->arena, struct lp_debug_file);
	Elf *elf = dwarf_getelf(dwarf);
	const char *identity = elf_getident(elf, NULL);

	file->dwarf = dwarf;
	file->swap = identity && (identity[EI_DATA] == ELFDATA2MSB) != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	LP_EACH_SECTION(section, elf) {
		struct lp_bytes *bytes = section_named(file, section.name);
		Elf_Data *data = bytes && !bytes->size ? elf_getdata(section.contents, NULL) : NULL;

		if (data && data->d_buf && !(section.header.sh_flags & (SHF_GROUP | SHF_COMPRESSED)))
			*bytes = (struct lp_bytes){ data->d_buf, data->d_size };
	}
	drop_unterminated_tail(&file->str);
	drop_unterminated_tail(&file->line_str);
	return file;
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

static int by_bytes(const void *a, const void *b)
{
	const struct lp_unit *const *first = a, *const *second = b;

	return LP_COMPARE((uintptr_t)(*first)->bytes.data, (uintptr_t)(*second)->bytes.data);
}

const struct lp_units *lp_index_units(struct lp_index *index)
{
	if (index->has_units)
		return &index->units;
	for (const struct lp_debug_file *file = lp_index_main_file(index); file; file = file->alternate)
		add_units(index, file);
	LP_SORT(&index->units, by_bytes);
	index->has_units = true;
	return &index->units;
}

static int byte_to_unit(const void *byte, const void *item)
{
	const struct lp_bytes *bytes = &(*(const struct lp_unit *const *)item)->bytes;

	return (uintptr_t)byte < (uintptr_t)bytes->data ? -1 : (uintptr_t)byte - (uintptr_t)bytes->data >= bytes->size;
}

struct lp_unit *lp_index_unit_holding(struct lp_index *index, const void *byte)
{
	const struct lp_units *units = lp_index_units(index);
	struct lp_unit **found =
		units->count ? bsearch(byte, units->items, units->count, sizeof(*found), byte_to_unit) : NULL;

	return found ? *found : NULL;
}

struct lp_error *lp_index_missing_units(struct lp_index *index)
{
	lp_index_units(index);

	Dwarf_Die skeleton = index->unread_skeleton;

	return skeleton.addr ? lp_binary_split_unit(index->binary, &skeleton) : NULL;
}
