/*
 * A stripped Go program's tables, rewritten as DWARF 4: functions, inlined calls, lines and frame sizes. Everything
 * else then reads it as it reads any debug file.
 */
#include "pclntab.h"
#include "private.h"

#include "internal/base/text.h"

#include <dwarf.h>

#define PRODUCER "Go cmd/compile (from .gopclntab); regabi"

enum abbreviation { UNIT = 1, FUNCTION, INLINED_FUNCTION, INLINED_CALL };

static const uint8_t abbreviations[] = {
	/* clang-format off */
	UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes, DW_AT_producer, DW_FORM_string, DW_AT_language, DW_FORM_udata,
	DW_AT_stmt_list, DW_FORM_sec_offset, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_data4, 0, 0,

	FUNCTION, DW_TAG_subprogram, DW_CHILDREN_yes, DW_AT_name, DW_FORM_string, DW_AT_decl_file, DW_FORM_udata,
	DW_AT_decl_line, DW_FORM_udata, DW_AT_low_pc, DW_FORM_addr, DW_AT_high_pc, DW_FORM_udata, 0, 0,

	INLINED_FUNCTION, DW_TAG_subprogram, DW_CHILDREN_no, DW_AT_name, DW_FORM_string, DW_AT_decl_file, DW_FORM_udata,
	DW_AT_decl_line, DW_FORM_udata, DW_AT_inline, DW_FORM_udata, 0, 0,

	INLINED_CALL, DW_TAG_inlined_subroutine, DW_CHILDREN_yes, DW_AT_abstract_origin, DW_FORM_ref4,
	DW_AT_call_file, DW_FORM_udata, DW_AT_call_line, DW_FORM_udata, DW_AT_ranges, DW_FORM_sec_offset, 0, 0,

	0
	/* clang-format on */
};

/* An inlined call of the function that is being written. */
struct instance {
	LP_VECTOR(struct lp_address_range) ranges; /* with those of the calls inside it */
	uint32_t origin;
	int32_t first_child, next_sibling; /* -1 for none */
};

struct dwarf_writer {
	const struct lp_pclntab *table;
	const struct lp_arch *arch;
	struct lp_go_function function;
	struct lp_map start_lines; /* by name, of the functions that have code of their own */
	struct lp_text info, lines, ranges, frames, symbols, symbol_names;

	struct {
		size_t start, size_offset;
		uint64_t from, to;
		uint32_t id;
		struct lp_text file_names, rows;
		struct lp_map file_numbers, origins; /* both by name */
	} unit;
};

static void put_u32(struct lp_text *text, uint32_t number)
{
	lp_text_bytes(text, &number, sizeof(number));
}

static void put_u64(struct lp_text *text, uint64_t number)
{
	lp_text_bytes(text, &number, sizeof(number));
}

static void set_u32(struct lp_text *text, size_t offset, uint32_t number)
{
	memcpy(text->data + offset, &number, sizeof(number));
}

/* For what starts with its own length. */
static void close_block(struct lp_text *text, size_t start)
{
	set_u32(text, start, text->size - start - sizeof(uint32_t));
}

static const char *file_at(const struct dwarf_writer *writer, uint64_t address)
{
	const struct lp_go_function *function = &writer->function;
	const char *file = lp_pclntab_file(writer->table, function->unit, lp_go_value_at(&function->files, address));

	return file && file[0] ? file : "?";
}

static uint32_t file_number_at(struct dwarf_writer *writer, uint64_t address)
{
	const char *file = file_at(writer, address);
	bool is_new;
	uint32_t *number = lp_map_insert(&writer->unit.file_numbers, &file, sizeof(file), &is_new);

	if (is_new) {
		*number = writer->unit.file_numbers.values.count;
		lp_write_string(&writer->unit.file_names, file);
		lp_text_repeat(&writer->unit.file_names, 0, 3);
	}
	return *number;
}

static void open_unit(struct dwarf_writer *writer)
{
	struct lp_text *info = &writer->info;

	writer->unit.start = info->size;
	writer->unit.id = writer->function.unit;
	writer->unit.from = writer->function.from;
	writer->unit.file_numbers = writer->unit.origins = LP_MAP_OF(uint32_t);
	put_u32(info, 0);
	lp_text_bytes(info, "\4\0\0\0\0\0\x08", 7); /* the version, the abbreviations, the size of an address */
	lp_write_uleb(info, UNIT);
	lp_write_string(info, PRODUCER);
	lp_write_uleb(info, DW_LANG_Go);
	put_u32(info, writer->lines.size);
	put_u64(info, writer->unit.from);
	writer->unit.size_offset = info->size;
	put_u32(info, 0);
}

static void close_unit(struct dwarf_writer *writer)
{
	/* Every row is a statement; no special opcode is used; the standard ones' operands; no folders. */
	static const uint8_t rules[] = { 1, 1, true, 0, 1, 13, 0, 1, 1, 1, 1, 0, 0, 0, 1, 0, 0, 1, 0 };
	struct lp_text *lines = &writer->lines;
	size_t start = lines->size;

	lp_text_char(&writer->info, 0);
	set_u32(&writer->info, writer->unit.size_offset, writer->unit.to - writer->unit.from);
	close_block(&writer->info, writer->unit.start);

	put_u32(lines, 0);
	lp_text_bytes(lines, "\4", 2);
	put_u32(lines, sizeof(rules) + writer->unit.file_names.size + 1);
	lp_text_bytes(lines, rules, sizeof(rules));
	lp_text_bytes(lines, writer->unit.file_names.data, writer->unit.file_names.size);
	lp_text_char(lines, 0);
	lp_text_bytes(lines, writer->unit.rows.data, writer->unit.rows.size);
	close_block(lines, start);

	lp_text_release(&writer->unit.file_names);
	lp_text_release(&writer->unit.rows);
	lp_map_release(&writer->unit.file_numbers);
	lp_map_release(&writer->unit.origins);
	writer->unit.to = 0;
}

static uint64_t end_of_run(const struct lp_go_runs *runs, size_t *next, uint64_t address, uint64_t limit)
{
	while (*next < runs->count && runs->items[*next].to <= address)
		++*next;
	return *next < runs->count ? LP_MIN(runs->items[*next].to, limit) : limit;
}

static void write_rows(struct dwarf_writer *writer)
{
	const struct lp_go_function *function = &writer->function;
	struct lp_text *rows = &writer->unit.rows;
	size_t next_file = 0, next_line = 0, next_call = 0;
	int64_t last_line = 1;

	lp_text_bytes(rows, (uint8_t[]){ 0, 9, DW_LNE_set_address }, 3);
	put_u64(rows, function->from);
	for (uint64_t from = function->from, to; from < function->to; from = to) {
		int64_t line = LP_MAX(lp_go_value_at(&function->lines, from), 0);

		to = end_of_run(&function->files, &next_file, from, function->to);
		to = end_of_run(&function->lines, &next_line, from, to);
		to = end_of_run(&function->inlined, &next_call, from, to);
		lp_text_char(rows, DW_LNS_set_file);
		lp_write_uleb(rows, file_number_at(writer, from));
		lp_text_char(rows, DW_LNS_advance_line);
		lp_write_sleb(rows, line - last_line);
		lp_text_char(rows, DW_LNS_copy);
		lp_text_char(rows, DW_LNS_advance_pc);
		lp_write_uleb(rows, to - from);
		last_line = line;
	}
	lp_text_bytes(rows, (uint8_t[]){ 0, 1, DW_LNE_end_sequence }, 3);
}

/* `address` has the inlined function's own file. */
static uint32_t origin_of(struct dwarf_writer *writer, const struct lp_go_inlined_call *call, uint64_t address)
{
	size_t length = strlen(call->name);
	const uint32_t *start_line = lp_map_find(&writer->start_lines, call->name, length);
	bool is_new;
	uint32_t *origin = lp_map_insert(&writer->unit.origins, call->name, length, &is_new);

	if (is_new) {
		*origin = writer->info.size - writer->unit.start;
		lp_write_uleb(&writer->info, INLINED_FUNCTION);
		lp_write_string(&writer->info, call->name);
		lp_write_uleb(&writer->info, file_number_at(writer, address));
		lp_write_uleb(&writer->info, call->start_line ?: start_line ? *start_line : 0);
		lp_write_uleb(&writer->info, DW_INL_inlined);
	}
	return *origin;
}

static void gather_instances(struct dwarf_writer *writer, struct instance *instances)
{
	const struct lp_go_function *function = &writer->function;
	uint64_t from = function->from;

	LP_EACH(run, &function->inlined) {
		uint64_t own_address = from;

		for (int32_t number = run->value; number >= 0; number = function->calls.items[number].parent) {
			struct instance *instance = &instances[number];
			size_t count = instance->ranges.count;

			instance->origin = origin_of(writer, &function->calls.items[number], own_address);
			if (count && instance->ranges.items[count - 1].end == from)
				instance->ranges.items[count - 1].end = run->to;
			else
				LP_PUSH(&instance->ranges, { .start = from, .end = run->to });
			own_address = function->calls.items[number].call_address;
		}
		from = run->to;
	}
}

/* Writes one and its later siblings, and ends their parent. */
static void write_instances(struct dwarf_writer *writer, struct instance *instances, int32_t first)
{
	for (int32_t number = first; number >= 0; number = instances[number].next_sibling) {
		uint64_t call_address = writer->function.calls.items[number].call_address;

		if (!instances[number].ranges.count)
			continue;
		lp_write_uleb(&writer->info, INLINED_CALL);
		put_u32(&writer->info, instances[number].origin);
		lp_write_uleb(&writer->info, file_number_at(writer, call_address));
		lp_write_uleb(&writer->info, LP_MAX(lp_go_value_at(&writer->function.lines, call_address), 0));
		put_u32(&writer->info, writer->ranges.size);
		LP_EACH(range, &instances[number].ranges) {
			put_u64(&writer->ranges, range->start - writer->unit.from);
			put_u64(&writer->ranges, range->end - writer->unit.from);
		}
		lp_text_repeat(&writer->ranges, 0, 2 * sizeof(uint64_t));
		LP_RELEASE(&instances[number].ranges);
		write_instances(writer, instances, instances[number].first_child);
	}
	lp_text_char(&writer->info, 0);
}

static void write_dies(struct dwarf_writer *writer)
{
	const struct lp_go_function *function = &writer->function;
	LP_SCOPED_FREE struct instance *instances = lp_alloc(function->calls.count + 1, sizeof(*instances));
	int32_t outermost = -1;

	for (size_t i = 0; i < function->calls.count; i++)
		instances[i].first_child = -1;
	for (int32_t number = (int32_t)function->calls.count - 1; number >= 0; number--) {
		int32_t parent = function->calls.items[number].parent;
		int32_t *first = parent < 0 ? &outermost : &instances[parent].first_child;

		instances[number].next_sibling = *first;
		*first = number;
	}
	gather_instances(writer, instances);

	/* A function can begin with inlined code, and so with another's file. */
	uint64_t own_address = function->from;

	for (int32_t number = lp_go_value_at(&function->inlined, own_address); number >= 0;
	     number = function->calls.items[number].parent)
		own_address = function->calls.items[number].call_address;
	lp_write_uleb(&writer->info, FUNCTION);
	lp_write_string(&writer->info, function->name);
	lp_write_uleb(&writer->info, file_number_at(writer, own_address));
	lp_write_uleb(&writer->info, function->start_line);
	put_u64(&writer->info, function->from);
	lp_write_uleb(&writer->info, function->to - function->from);
	write_instances(writer, instances, outermost);
}

static void write_common_frame_rules(struct dwarf_writer *writer)
{
	put_u32(&writer->frames, 0);
	put_u32(&writer->frames, DW_CIE_ID_32);
	lp_text_bytes(&writer->frames, "\3\0\1\x7f", 4); /* the version, no augmentation, units of 1 and -1 */
	lp_write_uleb(&writer->frames, writer->arch->return_address_register);
	lp_text_char(&writer->frames, DW_CFA_val_offset);
	lp_write_uleb(&writer->frames, writer->arch->stack_pointer);
	lp_write_uleb(&writer->frames, 0);
	close_block(&writer->frames, 0);
}

/* Where a call leaves the return address in a register, Go keeps it at the bottom of the frame. */
static void write_frame_rules(struct dwarf_writer *writer)
{
	const struct lp_arch *arch = writer->arch;
	struct lp_text *frames = &writer->frames;
	uint64_t from = writer->function.from;
	size_t start = frames->size;

	put_u64(frames, 0); /* the length, and where the common rules are */
	put_u64(frames, from);
	put_u64(frames, writer->function.to - from);
	LP_EACH(run, &writer->function.frame_sizes) {
		uint64_t size = LP_MAX(run->value, 0), below_cfa = arch->call_push_size ?: size;

		lp_text_char(frames, DW_CFA_def_cfa);
		lp_write_uleb(frames, arch->stack_pointer);
		lp_write_uleb(frames, size + arch->call_push_size);
		lp_text_char(frames, below_cfa ? DW_CFA_offset_extended : DW_CFA_same_value);
		lp_write_uleb(frames, arch->return_address_register);
		if (below_cfa)
			lp_write_uleb(frames, below_cfa);
		lp_text_char(frames, DW_CFA_advance_loc4);
		put_u32(frames, run->to - from);
		from = run->to;
	}
	close_block(frames, start);
}

static void write_symbol(struct dwarf_writer *writer)
{
	Elf64_Sym symbol = { .st_name = writer->symbol_names.size,
			     .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			     .st_shndx = 1,
			     .st_value = writer->function.from,
			     .st_size = writer->function.to - writer->function.from };

	lp_text_bytes(&writer->symbols, &symbol, sizeof(symbol));
	lp_write_string(&writer->symbol_names, writer->function.name);
}

static void write_function(struct dwarf_writer *writer)
{
	if (writer->unit.to && writer->unit.id != writer->function.unit)
		close_unit(writer);
	if (!writer->unit.to)
		open_unit(writer);
	writer->unit.to = writer->function.to;
	write_rows(writer);
	write_dies(writer);
	write_frame_rules(writer);
	write_symbol(writer);
}

/* Also tells whether all the functions can be read. */
static bool gather_start_lines(struct dwarf_writer *writer)
{
	const struct lp_go_function *function = &writer->function;

	for (size_t i = 0; i < writer->table->function_count; i++) {
		if (!lp_pclntab_function(writer->table, i, &writer->function))
			return false;
		uint32_t *line = lp_map_insert(&writer->start_lines, function->name, strlen(function->name), NULL);

		*line = LP_MAX(*line, function->start_line); /* a generated wrapper has line 1 */
	}
	return true;
}

static void dwarf_writer_release(struct dwarf_writer *writer)
{
	struct lp_text *texts[] = { &writer->info,   &writer->lines,   &writer->ranges,
				    &writer->frames, &writer->symbols, &writer->symbol_names };

	for (size_t i = 0; i < LP_COUNT(texts); i++)
		lp_text_release(texts[i]);
	lp_map_release(&writer->start_lines);
	lp_go_function_release(&writer->function);
}
LP_DEFINE_SCOPED_VALUE(dwarf_writer)

struct lp_error *lp_binary_make_go_debug_file(struct lp_binary *binary, struct lp_elf_file **ret)
{
	struct lp_pclntab table;
	LP_SCOPED(dwarf_writer) writer = { &table, lp_binary_arch(binary), .start_lines = LP_MAP_OF(uint32_t) };

	*ret = NULL;
	if (!writer.arch || !lp_pclntab_find(binary, &table))
		return NULL;
	if (!gather_start_lines(&writer))
		return lp_error_new(LP_UNSUPPORTED, "its .gopclntab is damaged, or from a Go that is too new");
	write_common_frame_rules(&writer);
	lp_text_repeat(&writer.symbols, 0, sizeof(Elf64_Sym));
	lp_text_char(&writer.symbol_names, 0);
	for (size_t i = 0; i < table.function_count; i++)
		if (lp_pclntab_function(&table, i, &writer.function) && writer.function.lines.count)
			write_function(&writer);
	if (!writer.unit.to)
		return NULL;
	close_unit(&writer);

	const struct lp_made_section sections[] = {
		{ .name = ".text", .header = { .sh_type = SHT_NOBITS, .sh_flags = SHF_ALLOC | SHF_EXECINSTR } },
		{ ".strtab", lp_text_view(&writer.symbol_names), { .sh_type = SHT_STRTAB } },
		{ ".debug_abbrev", { abbreviations, sizeof(abbreviations) }, { .sh_type = SHT_PROGBITS } },
		{ ".debug_info", lp_text_view(&writer.info), { .sh_type = SHT_PROGBITS } },
		{ ".debug_line", lp_text_view(&writer.lines), { .sh_type = SHT_PROGBITS } },
		{ ".debug_ranges", lp_text_view(&writer.ranges), { .sh_type = SHT_PROGBITS } },
		{ ".debug_frame", lp_text_view(&writer.frames), { .sh_type = SHT_PROGBITS } },
		{ ".symtab", lp_text_view(&writer.symbols), { .sh_type = SHT_SYMTAB, .sh_link = 2 } },
	};
	bool has_own_symbols = lp_elf_section_of_type(binary->file, SHT_SYMTAB, NULL);

	return lp_elf_file_make(binary->file, ".gopclntab", sections, LP_COUNT(sections) - has_own_symbols, ret);
}
