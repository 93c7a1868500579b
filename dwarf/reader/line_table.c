/*
 * Reading .debug_line. libdw gives neither gcc's view numbers, nor a unit's files without running its whole line
 * program, which makes finding a file in a vmlinux take seconds.
 */
#include "walker.h"

#include <dwarf.h>

struct header {
	struct lp_unit *unit;
	struct lp_cursor names, program;
	uint16_t version;
	uint8_t instruction_size, line_range, opcode_base;
	int8_t line_base;
	bool default_is_statement;
	struct lp_bytes operand_counts;
};

static bool read_header(struct lp_unit *unit, struct header *header)
{
	unit = unit->skeleton ?: unit;

	if (!lp_unit_root(unit)->has_lines)
		return false;

	struct lp_cursor cursor = lp_cursor_at(unit->file->line, unit->root.line_offset, unit->file->swap);
	uint64_t length = lp_read_u32(&cursor);
	bool is_64_bit = length == UINT32_MAX;

	cursor.rest = lp_read_bytes(&cursor, is_64_bit ? lp_read_u64(&cursor) : length);
	*header = (struct header){ .unit = unit, .version = lp_read_u16(&cursor) };
	lp_read_bytes(&cursor, header->version >= 5 ? 2 : 0);

	struct lp_bytes fields = lp_read_bytes(&cursor, is_64_bit ? lp_read_u64(&cursor) : lp_read_u32(&cursor));

	header->program = cursor;
	cursor.rest = fields;
	header->instruction_size = lp_read_u8(&cursor);
	lp_read_bytes(&cursor, header->version >= 4 ? 1 : 0);
	header->default_is_statement = lp_read_u8(&cursor);
	header->line_base = (int8_t)lp_read_u8(&cursor);
	header->line_range = lp_read_u8(&cursor);
	header->opcode_base = lp_read_u8(&cursor);
	header->operand_counts = lp_read_bytes(&cursor, header->opcode_base - 1);
	header->names = cursor;
	return !cursor.overrun && header->version >= 2 && header->version <= 5 && header->line_range;
}

/* Directory 0 is the unit's own, which every relative path starts from anyway. */
static const char *directory_at(const struct header *header, const struct lp_line_files *directories, uint64_t number)
{
	return number < directories->count && (number || !header->unit->root.directory)
		       ? directories->items[number].name
		       : NULL;
}

/* One of the two lists of DWARF 5, which describes its own columns. */
static void read_list(struct header *header, const struct lp_line_files *directories, struct lp_line_files *list)
{
	struct lp_cursor *cursor = &header->names;
	struct lp_unit format = *header->unit;
	uint64_t contents[UINT8_MAX], forms[UINT8_MAX];
	uint8_t column_count = lp_read_u8(cursor);

	for (size_t i = 0; i < column_count; i++) {
		contents[i] = lp_read_uleb(cursor);
		forms[i] = lp_read_uleb(cursor);
	}
	/* With -gdwarf64, the assembler may still write a 32-bit table. */
	format.offset_size = memcmp(format.file->line.data + format.root.line_offset, "\xff\xff\xff\xff", 4) ? 4 : 8;

	size_t count = lp_read_count(cursor);

	LP_RESERVE(list, count);
	while (count-- && !cursor->overrun) {
		struct lp_line_file *entry = LP_PUSH(list, { .directory = directory_at(header, directories, 0) });

		for (size_t i = 0; i < column_count; i++) {
			const uint8_t *bytes = cursor->rest.data;
			struct lp_raw_value value = lp_read_form(cursor, forms[i], &format);

			if (contents[i] == DW_LNCT_path)
				entry->name = value.string;
			else if (contents[i] == DW_LNCT_directory_index)
				entry->directory = directory_at(header, directories, value.number);
			else if (contents[i] == DW_LNCT_MD5 && forms[i] == DW_FORM_data16 && !cursor->overrun)
				entry->checksum = bytes;
		}
	}
}

/* Before DWARF 5 both lists count from 1. */
static void read_old_lists(struct header *header, struct lp_line_files *directories, struct lp_line_files *files)
{
	struct lp_cursor *cursor = &header->names;
	const char *name;

	LP_PUSH(directories, { 0 });
	while (*(name = lp_read_string(cursor)))
		LP_PUSH(directories, { .name = name });
	LP_PUSH(files, { 0 });
	while (*(name = lp_read_string(cursor))) {
		LP_PUSH(files, { .name = name, .directory = directory_at(header, directories, lp_read_uleb(cursor)) });
		lp_read_uleb(cursor);
		lp_read_uleb(cursor);
	}
}

struct lp_line_table *lp_unit_files(struct lp_unit *unit)
{
	struct lp_line_table *table = &unit->lines;
	LP_SCOPED_FREE struct lp_line_files directories = { 0 };
	struct header header;

	if (table->has_files || !read_header(unit, &header))
		return table;
	table->has_files = true;
	if (header.version >= 5) {
		read_list(&header, &directories, &directories);
		read_list(&header, &directories, &table->files);
	} else {
		read_old_lists(&header, &directories, &table->files);
	}
	return table;
}

/* Rows for one stretch of code, in address order. */
struct sequence {
	uint64_t address;
	size_t start, count;
};

struct line_machine {
	const struct header *header;
	struct lp_line_table *table;
	struct lp_row row;
	size_t sequence_start;
	LP_VECTOR(struct lp_row) rows;
	LP_VECTOR(struct sequence) sequences;
};

static void start_sequence(struct line_machine *machine)
{
	machine->row =
		(struct lp_row){ .line = 1, .file_number = 1, .is_statement = machine->header->default_is_statement };
	machine->sequence_start = machine->rows.count;
}

/* A row's view is the number of rows before it at its address. */
static void advance(struct line_machine *machine, uint64_t instructions)
{
	machine->row.address += instructions * machine->header->instruction_size;
	if (instructions)
		machine->row.view = 0;
}

static void add_row(struct line_machine *machine)
{
	LP_PUSH(&machine->rows, machine->row);
	machine->table->stacked_count += machine->row.view > 0;
	machine->row.view += machine->row.view < UINT16_MAX;
	machine->row.is_prologue_end = false;
}

static void end_sequence(struct line_machine *machine)
{
	__auto_type rows = &machine->rows;
	size_t start = machine->sequence_start;

	/* Rows at the very end have no instruction, and code that the linker dropped starts at 0 or -1. */
	while (rows->count > start && rows->items[rows->count - 1].address >= machine->row.address)
		rows->count--;
	if (rows->count > start && rows->items[start].address + 2 <= 2)
		rows->count = start;
	for (size_t i = start; i < rows->count; i++)
		rows->items[i].is_last = i + 1 == rows->count || rows->items[i + 1].address != rows->items[i].address;
	if (rows->count > start)
		LP_PUSH(&machine->sequences, { rows->items[start].address, start, rows->count - start });
	start_sequence(machine);
}

static void run_extended(struct line_machine *machine, struct lp_cursor *program)
{
	struct lp_cursor operands = { .rest = lp_read_bytes(program, lp_read_uleb(program)), .swap = program->swap };
	uint8_t opcode = lp_read_u8(&operands);

	if (opcode == DW_LNE_end_sequence) {
		end_sequence(machine);
	} else if (opcode == DW_LNE_set_address) {
		machine->row.address = lp_read_sized(&operands, operands.rest.size);
		machine->row.view = 0;
	}
}

static void run_standard(struct line_machine *machine, uint8_t opcode, struct lp_cursor *program)
{
	const struct header *header = machine->header;
	struct lp_row *row = &machine->row;

	switch (opcode) {
	case DW_LNS_copy:
		add_row(machine);
		break;
	case DW_LNS_advance_pc:
		advance(machine, lp_read_uleb(program));
		break;
	case DW_LNS_advance_line:
		row->line += (uint32_t)lp_read_sleb(program);
		break;
	case DW_LNS_set_file:
		row->file_number = lp_read_uleb(program);
		break;
	case DW_LNS_set_column:
		row->column = lp_read_uleb(program);
		break;
	case DW_LNS_negate_stmt:
		row->is_statement = !row->is_statement;
		break;
	case DW_LNS_const_add_pc:
		advance(machine, (UINT8_MAX - header->opcode_base) / header->line_range);
		break;
	case DW_LNS_fixed_advance_pc: /* the one step that does not start the views anew */
		row->address += lp_read_u16(program);
		break;
	case DW_LNS_set_prologue_end:
		row->is_prologue_end = true;
		break;
	default:
		for (size_t i = 0; i < header->operand_counts.data[opcode - 1]; i++)
			lp_read_uleb(program);
	}
}

/* Copies the rows into the table in address order, and into no more memory than they need. */
static void store_rows(struct line_machine *machine)
{
	__auto_type rows = &machine->table->rows;

	LP_SORT_BY(sequence, &machine->sequences, sequence->address);
	rows->items = lp_resize(NULL, machine->sequence_start + 1, sizeof(*rows->items));
	LP_EACH(sequence, &machine->sequences) {
		memcpy(rows->items + rows->count, machine->rows.items + sequence->start,
		       sequence->count * sizeof(*rows->items));
		rows->count += sequence->count;
	}
	LP_RELEASE(&machine->sequences);
	LP_RELEASE(&machine->rows);
}

struct lp_line_table *lp_unit_rows(struct lp_unit *unit)
{
	struct lp_line_table *table = lp_unit_files(unit);
	struct header header;

	if (table->has_rows || !read_header(unit, &header))
		return table;

	struct line_machine machine = { .header = &header, .table = table };

	table->has_rows = true;
	LP_RESERVE(&machine.rows, header.program.rest.size / 4);
	start_sequence(&machine);
	while (header.program.rest.size) {
		uint8_t opcode = lp_read_u8(&header.program), special = opcode - header.opcode_base;

		if (opcode >= header.opcode_base) {
			advance(&machine, special / header.line_range);
			machine.row.line += header.line_base + special % header.line_range;
			add_row(&machine);
		} else if (opcode) {
			run_standard(&machine, opcode, &header.program);
		} else {
			run_extended(&machine, &header.program);
		}
	}
	store_rows(&machine);
	return table;
}

static size_t first_row_from(const struct lp_line_table *table, uint64_t address)
{
	return LP_COUNT_LEADING(row, &table->rows, row->address < address);
}

struct lp_cursor lp_unit_line_program(struct lp_unit *unit)
{
	struct header header;

	return read_header(unit, &header) ? header.program : (struct lp_cursor){ 0 };
}

struct lp_rows lp_unit_rows_in(struct lp_unit *unit, struct lp_extent extent)
{
	const struct lp_line_table *table = lp_unit_rows(unit);
	size_t first = first_row_from(table, extent.from), end = first_row_from(table, extent.to);

	return first < end ? (struct lp_rows){ table->rows.items + first, end - first } : (struct lp_rows){ 0 };
}

bool lp_unit_marks_statements(struct lp_unit *unit)
{
	const struct lp_line_table *table = lp_unit_rows(unit);

	/* A mark shares its address with the row of the next instruction. Without marks, hardly any rows do. */
	return lp_unit_habits(unit)->can_mark_statements && table->stacked_count > table->rows.count / 16;
}

/* Without marks, gcc flags each row that changes the line, and each has an instruction. */
bool lp_body_marks_statements(const struct lp_body *body)
{
	enum { ENOUGH_ROWS = 32 };
	bool has_flagged = false;

	if (!body->unit || !lp_unit_marks_statements(body->unit))
		return false;
	if (!lp_unit_habits(body->unit)->clones_without_marks)
		return true;
	LP_EACH(extent, &body->extents) {
		struct lp_rows rows = lp_unit_rows_in(body->unit, *extent);

		for (size_t i = 1; i < LP_MIN(rows.count, ENOUGH_ROWS); i++) {
			const struct lp_row *row = &rows.items[i];

			if (row->is_statement ? !row->is_last && row->address != body->entry
					      : row->line != row[-1].line)
				return true;
			has_flagged |= row->is_statement && row->address != extent->from;
		}
	}
	return !has_flagged;
}
