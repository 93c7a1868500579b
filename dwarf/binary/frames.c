/* Inline stacks. A unit's functions are indexed when an address falls in it, and a function's inlined calls likewise.
 */
#include "line_table.h"
#include "private.h"

#include "internal/dwarf/frames.h"

#include <dwarf.h>

enum { MAX_DEPTH = 256 };

/* An out-of-line function, or a call inlined into one. */
struct scope {
	void *die;
	uint32_t caller; /* the scope that this one was inlined into; the function itself is scope 0 */
};

struct function {
	void *die;
	LP_VECTOR(struct scope) scopes;
	struct lp_address_ranges ranges; /* of the inlined calls, each after its caller's */
};

struct unit {
	Dwarf_Die skeleton, die;
	struct lp_line_table lines;
	LP_VECTOR(struct function) functions;
	struct lp_address_ranges ranges;
	bool has_nested; /* the functions that are defined inside others were indexed too */
};

struct lp_frame_tables {
	struct lp_map units;	   /* by their skeleton's DIE */
	struct lp_map definitions; /* struct lp_source_frame, with its function alone, by the DIE that describes that */
	struct lp_map paths;
	struct lp_line_sections sections;
};

/* libdw has unpacked it by now, and libdwfl has relocated it. */
static struct lp_bytes debug_section(const struct lp_elf_file *file, const char *name)
{
	LP_SCOPED_FREE char *packed_name = lp_format(".z%s", name + 1);
	Elf_Data *data = elf_getdata(
		lp_elf_section_named(file, name, NULL) ?: lp_elf_section_named(file, packed_name, NULL), NULL);

	return data && data->d_buf ? (struct lp_bytes){ data->d_buf, data->d_size } : (struct lp_bytes){ 0 };
}

static struct lp_frame_tables *frame_tables_new(const struct lp_elf_file *file)
{
	struct lp_frame_tables *tables = LP_NEW(struct lp_frame_tables);

	tables->units = LP_MAP_OF(struct unit);
	tables->definitions = LP_MAP_OF(struct lp_source_frame);
	tables->sections = (struct lp_line_sections){
		.lines = debug_section(file, ".debug_line"),
		.strings = debug_section(file, ".debug_str"),
		.line_strings = debug_section(file, ".debug_line_str"),
		.swap = (file->header.e_ident[EI_DATA] == ELFDATA2LSB) != (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__),
	};
	return tables;
}

void lp_frame_tables_free(struct lp_frame_tables *tables)
{
	if (!tables)
		return;
	LP_EACH(value, &tables->units.values) {
		struct unit *unit = *value;

		LP_EACH(function, &unit->functions) {
			LP_RELEASE(&function->scopes);
			LP_RELEASE(&function->ranges);
		}
		lp_line_table_release(&unit->lines);
		LP_RELEASE(&unit->functions);
		LP_RELEASE(&unit->ranges);
	}
	lp_map_release(&tables->units);
	lp_map_release(&tables->definitions);
	lp_map_release(&tables->paths);
	free(tables);
}

static void add_functions(struct lp_binary *binary, struct unit *unit, Dwarf_Die *parent, int depth)
{
	Dwarf_Die die;

	if (depth > MAX_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);
		size_t range_count = unit->ranges.count;

		if (tag == DW_TAG_subprogram)
			lp_binary_add_die_ranges(binary, &die, unit->functions.count, &unit->ranges);
		if (unit->ranges.count > range_count)
			LP_PUSH(&unit->functions, { .die = die.addr });
		if (tag == DW_TAG_namespace || tag == DW_TAG_module || unit->has_nested)
			add_functions(binary, unit, &die, depth + 1);
	} while (dwarf_siblingof(&die, &die) == 0);
}

static const char *build_folder(struct unit *unit)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr(&unit->skeleton, DW_AT_comp_dir, &attribute));
}

static void read_lines(struct lp_binary *binary, struct unit *unit)
{
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (dwarf_formudata(dwarf_attr(&unit->skeleton, DW_AT_stmt_list, &attribute), &offset) != 0)
		return;
	lp_line_table_read(&binary->frames->sections, offset, build_folder(unit), &unit->lines);
	LP_EACH(sequence, &unit->lines.sequences)
		if (!lp_binary_has_code_at(binary, sequence->start))
			sequence->end = sequence->start;
	lp_address_ranges_index(&unit->lines.sequences);
}

static struct unit *unit_at(struct lp_binary *binary, uint64_t link_address)
{
	Dwarf_Die skeleton;
	bool is_new;

	if (!lp_binary_skeleton_at(binary, link_address, &skeleton))
		return NULL;
	binary->frames = binary->frames ?: frame_tables_new(lp_binary_debug_file(binary));
	struct unit *unit = lp_map_insert(&binary->frames->units, &skeleton.addr, sizeof(skeleton.addr), &is_new);

	if (is_new) {
		unit->skeleton = unit->die = skeleton;
		lp_error_free(lp_binary_split_unit(binary, &unit->die));
		read_lines(binary, unit);
		add_functions(binary, unit, &unit->die, 0);
		lp_address_ranges_index(&unit->ranges);
	}
	return unit;
}

static struct function *function_at(struct lp_binary *binary, struct unit *unit, uint64_t link_address)
{
	const struct lp_address_range *range = lp_address_ranges_find(&unit->ranges, link_address);

	/* Lambdas and nested functions are rare, and finding them means reading all of the unit's types. */
	if (!range && !unit->has_nested) {
		unit->has_nested = true;
		add_functions(binary, unit, &unit->die, 0);
		lp_address_ranges_index(&unit->ranges);
		range = lp_address_ranges_find(&unit->ranges, link_address);
	}
	return range ? &unit->functions.items[range->item] : NULL;
}

static void add_inlined_calls(struct lp_binary *binary, struct function *function, Dwarf_Die *parent, uint32_t caller,
			      int depth)
{
	Dwarf_Die die;

	if (depth > MAX_DEPTH || dwarf_child(parent, &die) != 0)
		return;
	do {
		int tag = dwarf_tag(&die);

		if (tag == DW_TAG_inlined_subroutine) {
			uint32_t index = function->scopes.count;

			LP_PUSH(&function->scopes, { die.addr, caller });
			lp_binary_add_die_ranges(binary, &die, index, &function->ranges);
			add_inlined_calls(binary, function, &die, index, depth + 1);
		} else if (tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block) {
			add_inlined_calls(binary, function, &die, caller, depth + 1);
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

static Dwarf_Die die_at(const struct unit *unit, void *address)
{
	return (Dwarf_Die){ .addr = address, .cu = unit->die.cu };
}

static uint32_t innermost_scope(struct lp_binary *binary, struct unit *unit, struct function *function,
				uint64_t link_address)
{
	if (!function->scopes.count) {
		Dwarf_Die die = die_at(unit, function->die);

		LP_PUSH(&function->scopes, { function->die, 0 });
		add_inlined_calls(binary, function, &die, 0, 0);
	}
	for (size_t i = function->ranges.count; i--;)
		if (function->ranges.items[i].start <= link_address && link_address < function->ranges.items[i].end)
			return function->ranges.items[i].item;
	return 0;
}

static unsigned int number_of(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ? number : 0;
}

static const char *file_of(struct lp_binary *binary, struct unit *unit, Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word index;

	if (dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &index) != 0)
		return NULL;
	if (attribute.cu == unit->skeleton.cu)
		return lp_line_table_file(&unit->lines, index, &binary->arena);

	/* Split units, dwz and link-time optimisation lead to the files of another unit. */
	const char *path = lp_die_file(die, name), *folder = build_folder(unit);

	if (!path || path[0] == '/' || !folder || strncmp(path, folder, strlen(folder)) == 0)
		return path;
	LP_SCOPED_FREE char *joined = lp_format("%s/%s", folder, path);

	return lp_map_intern(&binary->frames->paths, joined);
}

static struct lp_source_frame function_of(struct lp_binary *binary, struct unit *unit, Dwarf_Die *scope)
{
	Dwarf_Attribute attribute;
	Dwarf_Die origin;
	bool is_new;

	if (!dwarf_formref_die(dwarf_attr(scope, DW_AT_abstract_origin, &attribute), &origin))
		origin = *scope;
	struct lp_source_frame *frame =
		lp_map_insert(&binary->frames->definitions, &origin.addr, sizeof(origin.addr), &is_new);

	if (is_new) {
		LP_SCOPED_FREE char *name = lp_die_function_name(scope);

		frame->function = lp_arena_strdup(&binary->arena, name);
		frame->function_line = number_of(scope, DW_AT_decl_line);
		frame->function_file = file_of(binary, unit, scope, DW_AT_decl_file);
	}
	return *frame;
}

struct lp_source_frames lp_binary_frames_at(struct lp_binary *binary, uint64_t link_address)
{
	struct unit *unit = unit_at(binary, link_address);

	if (!unit)
		return (struct lp_source_frames){ 0 };
	struct function *function = function_at(binary, unit, link_address);
	const struct lp_line_row *row = lp_line_table_find(&unit->lines, link_address);
	const char *file = row ? lp_line_table_file(&unit->lines, row->file, &binary->arena) : NULL;
	unsigned int line = row ? row->line : 0;
	struct lp_source_frame frames[MAX_DEPTH + 2];
	size_t count = 0;

	if (!function && row)
		frames[count++] = (struct lp_source_frame){ .file = file, .line = line };
	for (uint32_t index = function ? innermost_scope(binary, unit, function, link_address) : 0; function;) {
		Dwarf_Die die = die_at(unit, function->scopes.items[index].die);

		frames[count] = function_of(binary, unit, &die);
		frames[count].file = file;
		frames[count++].line = line;
		if (!index)
			break;
		file = file_of(binary, unit, &die, DW_AT_call_file);
		line = number_of(&die, DW_AT_call_line);
		index = function->scopes.items[index].caller;
	}
	return (struct lp_source_frames){ lp_arena_copy(&binary->arena, frames, count * sizeof(*frames)), count };
}
