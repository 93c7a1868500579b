/* Reading .gopclntab. */
#include "pclntab.h"

#include "private.h"

#define MAGIC_OF_GO_1_18 0xfffffff0
#define MAGIC_OF_GO_1_20 0xfffffff1

enum { WORD = 8, LONGEST_NAME = 4096, DEEPEST_INLINING = 200 };

/* Words of runtime.moduledata. Go 1.20 put two more before the base of the functions' data. */
enum { MODULE_NAMES = 1, MODULE_TEXT = 22, MODULE_FUNCTION_DATA = 38 };

/* Among a function's tables of runs, and among its data. */
enum { INLINED_RUNS = 2, INLINE_TREE = 3 };

static struct lp_cursor cursor_at(struct lp_bytes bytes, uint64_t offset)
{
	return lp_cursor_at(bytes, offset, false);
}

static uint32_t u32_at(struct lp_bytes bytes, uint64_t offset)
{
	struct lp_cursor cursor = cursor_at(bytes, offset);

	return lp_read_u32(&cursor);
}

static const char *string_at(struct lp_bytes bytes, uint32_t offset)
{
	struct lp_bytes rest = cursor_at(bytes, offset).rest;

	return rest.size && memchr(rest.data, 0, LP_MIN(rest.size, (size_t)LONGEST_NAME)) ? (const char *)rest.data
											  : NULL;
}

/* It starts with a pointer and three full slices. Their lengths need no relocation, which is slow to look up. */
static bool may_be_module(struct lp_cursor cursor)
{
	uint64_t words[10];

	lp_read_into(&cursor, words, sizeof(words));
	return words[2] && words[2] == words[3] && words[5] == words[6] && words[8] == words[9] && words[2] != words[5];
}

/* The module's description points to the table's header and then to its names; a stripped file has no other sign. */
static bool read_module(struct lp_binary *binary, uint64_t module, struct lp_pclntab *table)
{
	uint64_t header = lp_binary_pointer_at(binary, module);
	struct lp_bytes bytes = lp_binary_bytes_at(binary, header);
	struct lp_cursor cursor = { .rest = bytes };
	uint32_t magic = lp_read_u32(&cursor);

	if (magic != MAGIC_OF_GO_1_18 && magic != MAGIC_OF_GO_1_20)
		return false;
	lp_read_u16(&cursor);
	table->has_start_lines = magic == MAGIC_OF_GO_1_20;
	table->instruction_unit = lp_read_u8(&cursor);
	bool has_wide_pointers = lp_read_u8(&cursor) == WORD;

	table->function_count = lp_read_u64(&cursor);
	lp_read_bytes(&cursor, 2UL * WORD);

	struct lp_bytes *parts[] = { &table->names, &table->unit_files, &table->files, &table->runs,
				     &table->functions };
	uint64_t function_data = module + (MODULE_FUNCTION_DATA + 2UL * table->has_start_lines) * WORD;

	for (size_t i = 0; i < LP_COUNT(parts); i++)
		*parts[i] = cursor_at(bytes, lp_read_u64(&cursor)).rest;
	if (!has_wide_pointers || !table->instruction_unit || !table->names.size ||
	    table->function_count >= table->functions.size / WORD ||
	    lp_binary_pointer_at(binary, module + MODULE_NAMES * (uint64_t)WORD) !=
		    header + (table->names.data - bytes.data))
		return false;
	table->text_address = lp_binary_pointer_at(binary, module + MODULE_TEXT * (uint64_t)WORD);
	table->inline_trees = lp_binary_bytes_at(binary, lp_binary_pointer_at(binary, function_data));
	return u32_at(table->functions, table->function_count * WORD) <=
	       lp_binary_bytes_at(binary, table->text_address).size;
}

bool lp_pclntab_find(struct lp_binary *binary, struct lp_pclntab *table)
{
	static const char *const homes[] = { ".go.module", ".noptrdata" };

	for (size_t i = 0; i < LP_COUNT(homes); i++) {
		const struct lp_section *section = lp_binary_section_named(binary, homes[i]);
		struct lp_bytes bytes = lp_section_bytes(section);

		for (size_t at = 0; at < bytes.size; at += WORD)
			if (may_be_module(cursor_at(bytes, at)) &&
			    read_module(binary, section->link_address + at, table))
				return true;
	}
	return false;
}

/* Pairs of a change of the value, in zigzag form, and a length. A change of 0 ends them, unless it is the first. */
static void read_runs(const struct lp_pclntab *table, const struct lp_go_function *function, uint32_t offset,
		      struct lp_go_runs *runs)
{
	struct lp_cursor cursor = cursor_at(table->runs, offset);
	uint64_t address = function->from;
	uint32_t value = -1;

	runs->count = 0;
	while (offset && address < function->to) {
		uint32_t change = lp_read_uleb(&cursor), length = lp_read_uleb(&cursor);

		if ((!change && runs->count) || !length)
			return;
		value += -(change & 1) ^ change >> 1;
		address = LP_MIN(address + (uint64_t)length * table->instruction_unit, function->to);
		LP_PUSH(runs, { address, (int32_t)value });
	}
}

int32_t lp_go_value_at(const struct lp_go_runs *runs, uint64_t link_address)
{
	size_t past = LP_COUNT_LEADING(run, runs, run->to <= link_address);

	return past < runs->count ? runs->items[past].value : -1;
}

static bool read_call(const struct lp_pclntab *table, struct lp_cursor *tree, struct lp_go_function *function)
{
	struct lp_go_inlined_call call = { 0 };
	int depth = 0;

	lp_read_bytes(tree, table->has_start_lines ? 4 : 12);
	call.name = string_at(table->names, lp_read_u32(tree));
	call.call_address = function->from + lp_read_u32(tree);
	call.start_line = table->has_start_lines ? lp_read_u32(tree) : 0;
	call.parent = lp_go_value_at(&function->inlined, call.call_address);
	if (tree->overrun || !call.name || call.call_address >= function->to || call.parent < -1 ||
	    call.parent >= (int64_t)function->calls.count)
		return false;
	for (int32_t outer = call.parent; outer >= 0; outer = function->calls.items[outer].parent)
		depth++;
	LP_PUSH(&function->calls, call);
	return depth < DEEPEST_INLINING;
}

static bool read_calls(const struct lp_pclntab *table, uint32_t offset, struct lp_go_function *function)
{
	struct lp_cursor tree = cursor_at(table->inline_trees, offset);

	function->calls.count = 0;
	LP_EACH(run, &function->inlined)
		while (run->value >= (int64_t)function->calls.count)
			if (function->calls.count >= function->to - function->from ||
			    !read_call(table, &tree, function))
				return false;
	return true;
}

bool lp_pclntab_function(const struct lp_pclntab *table, size_t number, struct lp_go_function *function)
{
	struct lp_cursor record = cursor_at(table->functions, u32_at(table->functions, number * WORD + 4));

	function->from = table->text_address + u32_at(table->functions, number * WORD);
	function->to = table->text_address + u32_at(table->functions, (number + 1) * WORD);
	lp_read_u32(&record);
	function->name = string_at(table->names, lp_read_u32(&record));
	lp_read_u64(&record);
	if (!function->name || function->to < function->from ||
	    function->to > table->text_address + u32_at(table->functions, table->function_count * WORD))
		return false;
	read_runs(table, function, lp_read_u32(&record), &function->frame_sizes);
	read_runs(table, function, lp_read_u32(&record), &function->files);
	read_runs(table, function, lp_read_u32(&record), &function->lines);
	if (function->lines.count) /* the padding after it has no line */
		function->to = function->lines.items[function->lines.count - 1].to;

	uint64_t run_tables = lp_read_u32(&record);

	function->unit = lp_read_u32(&record);
	function->start_line = table->has_start_lines
				       ? lp_read_u32(&record)
				       : (uint32_t)LP_MAX(lp_go_value_at(&function->lines, function->from), 0);
	lp_read_bytes(&record, 3);

	bool has_tree = lp_read_u8(&record) > INLINE_TREE && run_tables > INLINED_RUNS;

	read_runs(table, function, has_tree ? u32_at(record.rest, INLINED_RUNS * 4UL) : 0, &function->inlined);
	return !record.overrun && read_calls(table, u32_at(record.rest, (run_tables + INLINE_TREE) * 4), function);
}

void lp_go_function_release(struct lp_go_function *function)
{
	LP_RELEASE(&function->frame_sizes);
	LP_RELEASE(&function->files);
	LP_RELEASE(&function->lines);
	LP_RELEASE(&function->inlined);
	LP_RELEASE(&function->calls);
}

const char *lp_pclntab_file(const struct lp_pclntab *table, uint32_t unit, int32_t number)
{
	struct lp_cursor cursor = cursor_at(table->unit_files, ((uint64_t)unit + (uint32_t)number) * 4);
	uint32_t offset = lp_read_u32(&cursor);

	return cursor.overrun ? NULL : string_at(table->files, offset);
}
