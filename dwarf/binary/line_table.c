/* Runs a line number program of DWARF 2 to 5. */
#include "line_table.h"

#include <dwarf.h>

struct program {
	const struct lp_line_sections *sections;
	struct lp_line_table *table;
	struct lp_cursor code;
	bool has_wide_offsets;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	struct lp_bytes operand_counts; /* of the standard opcodes, from 1 */

	uint64_t address, sequence_start;
	uint32_t file, line;
	size_t first_row; /* of the open sequence */
};

static uint64_t read_offset(const struct program *program, struct lp_cursor *cursor)
{
	return program->has_wide_offsets ? lp_read_u64(cursor) : lp_read_u32(cursor);
}

static struct lp_cursor read_part(struct lp_cursor *cursor, uint64_t size)
{
	return (struct lp_cursor){ .rest = lp_read_bytes(cursor, size), .swap = cursor->swap };
}

static const char *string_at(struct lp_bytes strings, uint64_t offset)
{
	return offset < strings.size && !strings.data[strings.size - 1] ? (const char *)strings.data + offset : NULL;
}

static void read_field(const struct program *program, struct lp_cursor *header, uint64_t form, const char **text,
		       uint64_t *number)
{
	static const uint8_t sizes[] = { [DW_FORM_data4] = 4, [DW_FORM_data8] = 8, [DW_FORM_data16] = 16 };

	if (form == DW_FORM_string)
		*text = lp_read_string(header);
	else if (form == DW_FORM_line_strp)
		*text = string_at(program->sections->line_strings, read_offset(program, header));
	else if (form == DW_FORM_strp)
		*text = string_at(program->sections->strings, read_offset(program, header));
	else if (form == DW_FORM_udata)
		*number = lp_read_uleb(header);
	else if (form == DW_FORM_data1)
		*number = lp_read_u8(header);
	else if (form == DW_FORM_data2)
		*number = lp_read_u16(header);
	else if (form == DW_FORM_block)
		lp_read_bytes(header, lp_read_uleb(header));
	else /* an unknown form overruns, which ends the list */
		lp_read_bytes(header, form < LP_COUNT(sizes) && sizes[form] ? sizes[form] : UINT64_MAX);
}

/* DWARF 5 describes the fields of its lists of folders and of files. */
static void read_described_list(struct program *program, struct lp_cursor *header, bool are_folders)
{
	struct {
		uint64_t meaning, form;
	} fields[UINT8_MAX];
	uint8_t field_count = lp_read_u8(header);

	for (size_t i = 0; i < field_count; i++) {
		fields[i].meaning = lp_read_uleb(header);
		fields[i].form = lp_read_uleb(header);
	}
	for (size_t count = lp_read_count(header); count && !header->overrun; count--) {
		struct lp_line_file entry = { 0 };

		for (size_t i = 0; i < field_count; i++) {
			const char *text = NULL;
			uint64_t number = 0;

			read_field(program, header, fields[i].form, &text, &number);
			if (fields[i].meaning == DW_LNCT_path)
				entry.name = text;
			else if (fields[i].meaning == DW_LNCT_directory_index)
				entry.folder = number;
		}
		if (are_folders)
			LP_PUSH(&program->table->folders, entry.name ?: "");
		else
			LP_PUSH(&program->table->files, entry);
	}
}

static void read_plain_lists(struct lp_line_table *table, struct lp_cursor *header, const char *build_folder)
{
	LP_PUSH(&table->folders, build_folder ?: "");
	for (const char *folder; *(folder = lp_read_string(header));)
		LP_PUSH(&table->folders, folder);
	LP_PUSH(&table->files, { 0 });
	for (const char *name; *(name = lp_read_string(header));) {
		LP_PUSH(&table->files, { .name = name, .folder = lp_read_uleb(header) });
		lp_read_uleb(header); /* its time and its size */
		lp_read_uleb(header);
	}
}

static bool read_header(struct program *program, struct lp_cursor section, const char *build_folder)
{
	uint64_t size = lp_read_u32(&section);

	program->has_wide_offsets = size == DWARF3_LENGTH_64_BIT;
	program->code = read_part(&section, program->has_wide_offsets ? lp_read_u64(&section) : size);
	uint16_t version = lp_read_u16(&program->code);

	if (version < 2 || version > 5)
		return false;
	if (version == 5)
		lp_read_u16(&program->code); /* the sizes of addresses and of segments */
	struct lp_cursor header = read_part(&program->code, read_offset(program, &program->code));

	program->instruction_size = lp_read_u8(&header);
	lp_read_bytes(&header, version >= 4 ? 2 : 1); /* operations in an instruction, and the first is_stmt */
	program->line_base = (int8_t)lp_read_u8(&header);
	program->line_range = lp_read_u8(&header);
	program->opcode_base = lp_read_u8(&header);
	program->operand_counts = lp_read_bytes(&header, program->opcode_base - 1ULL);
	if (header.overrun || !program->line_range)
		return false;
	if (version == 5) {
		read_described_list(program, &header, true);
		read_described_list(program, &header, false);
	} else {
		read_plain_lists(program->table, &header, build_folder);
	}
	return true;
}

/* A later row at the same address replaces the earlier, and one that changes nothing is left out. */
static inline void add_row(struct program *program)
{
	struct lp_line_table *table = program->table;

	if (table->rows.count == program->first_row)
		program->sequence_start = program->address;
	struct lp_line_row row = { program->address - program->sequence_start, program->file, program->line };
	struct lp_line_row *last =
		table->rows.count > program->first_row ? &table->rows.items[table->rows.count - 1] : NULL;

	if (last && last->offset == row.offset)
		*last = row;
	else if (!last || last->line != row.line || last->file != row.file)
		LP_PUSH(&table->rows, row);
}

static void end_sequence(struct program *program)
{
	struct lp_line_table *table = program->table;

	if (table->rows.count > program->first_row) {
		LP_PUSH(&table->sequences,
			{ program->sequence_start, program->address, .item = table->first_rows.count - 1 });
		LP_PUSH(&table->first_rows, table->rows.count);
	}
	program->first_row = table->rows.count;
	program->address = 0;
	program->file = program->line = 1;
}

static void run_extended(struct program *program)
{
	struct lp_cursor operation = read_part(&program->code, lp_read_uleb(&program->code));
	uint8_t opcode = lp_read_u8(&operation);

	if (opcode == DW_LNE_end_sequence)
		end_sequence(program);
	else if (opcode == DW_LNE_set_address)
		program->address = operation.rest.size == 4 ? lp_read_u32(&operation) : lp_read_u64(&operation);
}

static void run_standard(struct program *program, uint8_t opcode)
{
	struct lp_cursor *code = &program->code;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(program);
		break;
	case DW_LNS_advance_pc:
		program->address += lp_read_uleb(code) * program->instruction_size;
		break;
	case DW_LNS_advance_line:
		program->line += (uint32_t)lp_read_sleb(code);
		break;
	case DW_LNS_set_file:
		program->file = lp_read_uleb(code);
		break;
	case DW_LNS_const_add_pc:
		program->address +=
			(UINT8_MAX - program->opcode_base) / program->line_range * program->instruction_size;
		break;
	case DW_LNS_fixed_advance_pc:
		program->address += lp_read_u16(code);
		break;
	default:
		for (unsigned int count = program->operand_counts.data[opcode - 1]; count; count--)
			lp_read_uleb(code);
	}
}

void lp_line_table_read(const struct lp_line_sections *sections, uint64_t offset, const char *build_folder,
			struct lp_line_table *table)
{
	struct program program = { .sections = sections, .table = table, .file = 1, .line = 1 };
	struct lp_cursor section = { .rest = sections->lines, .swap = sections->swap };

	lp_read_bytes(&section, offset);
	if (!read_header(&program, section, build_folder))
		return;
	LP_PUSH(&table->first_rows, 0);
	while (program.code.rest.size) {
		uint8_t opcode = lp_read_u8(&program.code), special = opcode - program.opcode_base;

		if (opcode >= program.opcode_base) {
			program.address += special / program.line_range * program.instruction_size;
			program.line += program.line_base + special % program.line_range;
			add_row(&program);
		} else if (opcode) {
			run_standard(&program, opcode);
		} else {
			run_extended(&program);
		}
	}
}

void lp_line_table_release(struct lp_line_table *table)
{
	LP_RELEASE(&table->folders);
	LP_RELEASE(&table->files);
	LP_RELEASE(&table->rows);
	LP_RELEASE(&table->first_rows);
	LP_RELEASE(&table->sequences);
}

const struct lp_line_row *lp_line_table_find(const struct lp_line_table *table, uint64_t link_address)
{
	const struct lp_address_range *sequence = lp_address_ranges_find(&table->sequences, link_address);

	if (!sequence)
		return NULL;
	size_t low = table->first_rows.items[sequence->item], high = table->first_rows.items[sequence->item + 1];

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;

		if (table->rows.items[middle].offset <= link_address - sequence->start)
			low = middle;
		else
			high = middle;
	}
	return &table->rows.items[low];
}

static const char *joined(const struct lp_strings *folders, size_t index, const char *path, struct lp_arena *arena)
{
	if (path[0] == '/' || index >= folders->count || !folders->items[index][0])
		return path;
	return lp_arena_format(arena, "%s/%s", folders->items[index], path);
}

const char *lp_line_table_file(struct lp_line_table *table, uint64_t index, struct lp_arena *arena)
{
	struct lp_line_file *file = index < table->files.count ? &table->files.items[index] : NULL;

	if (!file || !file->name)
		return NULL;
	if (!file->is_whole && file->folder)
		file->name = joined(&table->folders, file->folder, file->name, arena);
	if (!file->is_whole)
		file->name = joined(&table->folders, 0, file->name, arena);
	file->is_whole = true;
	return file->name;
}
