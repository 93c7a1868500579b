/* From an address to its compilation unit, and from a skeleton to its split unit. */
#include "private.h"

#include "internal/dwarf/die.h"

#include "internal/base/file.h"

#include <dwarf.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_die_ranges(struct lp_binary *binary, Dwarf_Die *die, uint32_t item, struct lp_address_ranges *ranges)
{
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = dwarf_ranges(die, next, &base, &start, &end)) > 0;)
		if (start < end && lp_binary_has_code_at(binary, start))
			LP_PUSH(ranges, { start, end, .item = item });
}

static void index_units(struct lp_binary *binary, Dwarf *dwarf)
{
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL; dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;) {
		if (!die.addr)
			continue;
		add_die_ranges(binary, &die, binary->units.offsets.count, &binary->units.by_address);
		LP_PUSH(&binary->units.offsets, dwarf_dieoffset(&die));
	}
	lp_address_ranges_index(&binary->units.by_address);
	binary->units.were_indexed = true;
}

/* .debug_aranges spares reading every unit, but clang leaves it out, and it lists discarded code at address 0. */
static bool listed_offset_at(struct lp_binary *binary, Dwarf *dwarf, uint64_t link_address, Dwarf_Off *offset)
{
	Dwarf_Aranges *listed;
	Dwarf_Addr start;

	return dwarf_getaranges(dwarf, &listed, NULL) == 0 &&
	       dwarf_getarangeinfo(dwarf_getarange_addr(listed, link_address), &start, NULL, offset) == 0 &&
	       lp_binary_has_code_at(binary, start);
}

bool lp_binary_unit_offset_at(struct lp_binary *binary, uint64_t link_address, Dwarf_Off *offset)
{
	Dwarf *dwarf = lp_binary_try_dwarf(binary);

	if (!dwarf)
		return false;
	if (listed_offset_at(binary, dwarf, link_address, offset))
		return true;
	if (!binary->units.were_indexed)
		index_units(binary, dwarf);

	const struct lp_address_range *range = lp_address_ranges_find(&binary->units.by_address, link_address);

	if (range)
		*offset = binary->units.offsets.items[range->item];
	return range;
}

static bool is_special_file(const char *base, const char *folder, const char *name)
{
	LP_SCOPED_FREE char *path = name[0] == '/'     ? lp_strdup(name)
				    : folder[0] == '/' ? lp_format("%s/%s", folder, name)
						       : lp_format("%s/%s/%s", base, folder, name);
	struct stat status;

	return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

/* libdw opens a .dwp or .dwo itself, beside the debug file or in the build folder, and would open a FIFO or a device.
 */
static bool is_safe_to_open(struct lp_binary *binary, Dwarf_Die *skeleton, const char *name)
{
	LP_SCOPED_FREE char *base = realpath(lp_binary_debug_file(binary)->path, NULL);

	LP_SCOPED_FREE char *package = lp_format("%s.dwp", base ?: "");

	if (base)
		*strrchr(base, '/') = '\0';
	return !is_special_file("", "", package) && !is_special_file(base ?: ".", "", name) &&
	       !is_special_file(base ?: ".", lp_die_string(skeleton, DW_AT_comp_dir) ?: "", name);
}

static struct lp_error *no_split_unit(struct lp_binary *binary, const char *name)
{
	LP_SCOPED_FREE char *package =
		lp_format("%s.dwp", lp_binary_debug_file(binary) == binary->file ? binary->name
										 : lp_binary_debug_file(binary)->path);

	if (!_ELFUTILS_PREREQ(0, 191) && access(package, F_OK) == 0)
		return lp_error_hint(
			lp_error_new(LP_NO_DEBUG,
				     "the debug information of %s is in %s, and a .dwp package takes libdw 0.191",
				     binary->name, package),
			"keep the .dwo files (%s), or build without -gsplit-dwarf", name);
	return lp_error_hint(lp_error_new(LP_NO_DEBUG, "the split debug file %s of %s is missing or of another build",
					  name, binary->name),
			     "put the .dwo files back where they were built, or their package at %s", package);
}

struct lp_error *lp_binary_split_unit(struct lp_binary *binary, Dwarf_Die *unit)
{
	Dwarf_Die split = { 0 };
	uint8_t type;

	if (dwarf_cu_info(unit->cu, NULL, &type, NULL, NULL, NULL, NULL, NULL) != 0 || type != DW_UT_skeleton)
		return NULL;
	const char *name = lp_die_string(unit, DW_AT_dwo_name) ?: lp_die_string(unit, DW_AT_GNU_dwo_name) ?: "";

	if (is_safe_to_open(binary, unit, name))
		dwarf_cu_info(unit->cu, NULL, NULL, NULL, &split, NULL, NULL, NULL);
	if (!split.addr || !lp_dwarf_has_whole_strings(dwarf_cu_getdwarf(split.cu)))
		return no_split_unit(binary, name);
	*unit = split;
	return NULL;
}

struct lp_bytes lp_unit_contribution(Dwarf_CU *unit, unsigned int section, struct lp_bytes whole)
{
	struct lp_cursor cursor = { .rest = whole };
	Dwarf_Off offset = 0, size = 0;

#if _ELFUTILS_PREREQ(0, 191)
	dwarf_cu_dwp_section_info(unit, section, &offset, &size);
#endif
	lp_read_bytes(&cursor, offset);
	return size ? lp_read_bytes(&cursor, size) : whole;
}

bool lp_binary_unit_at(struct lp_binary *binary, uint64_t link_address, Dwarf_Die *unit)
{
	Dwarf_Off offset;

	if (!lp_binary_unit_offset_at(binary, link_address, &offset) ||
	    !dwarf_offdie(binary->debug.dwarf, offset, unit))
		return false;
	/* A skeleton on its own still has the lines. */
	lp_error_free(lp_binary_split_unit(binary, unit));
	return true;
}
