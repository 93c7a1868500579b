/*
 * Where exceptions land, by the tables of .gcc_except_table, which libdw does not read. Only the encodings that
 * compilers use for ordinary code are known. With any other, every address may be a landing pad.
 */
#include "internal/dwarf/stretches.h"

#include <dwarf.h>

static bool may_list(struct lp_cursor table, uint64_t offset)
{
	if (lp_read_u8(&table) != DW_EH_PE_omit) /* its pads are counted from some other address */
		return true;
	if (lp_read_u8(&table) != DW_EH_PE_omit)
		lp_read_uleb(&table);

	uint8_t encoding = lp_read_u8(&table);
	struct lp_cursor calls = { .rest = lp_read_bytes(&table, lp_read_uleb(&table)) };

	if (table.overrun || (encoding != DW_EH_PE_uleb128 && encoding != DW_EH_PE_udata4))
		return true;
	while (calls.rest.size && !calls.overrun) {
		uint64_t pad;

		for (int i = 0; i < 3; i++) /* after the start and the size of the calls' range */
			pad = encoding == DW_EH_PE_udata4 ? lp_read_u32(&calls) : lp_read_uleb(&calls);
		if (pad && pad == offset)
			return true;
		lp_read_uleb(&calls);
	}
	return calls.overrun;
}

bool lp_may_be_landing_pad(struct lp_binary *binary, uint64_t link_address)
{
	enum { START = 8, TABLE = 17 }; /* offsets in a description */
	const struct lp_section *tables = lp_binary_section_named(binary, ".gcc_except_table");
	struct lp_unwind_entry entry;

	if (!tables || !lp_binary_unwind_entry_at(binary, link_address, &entry))
		return tables;

	uint64_t function = entry.from, description = entry.description;
	struct lp_cursor cursor = { .rest = lp_binary_bytes_at(binary, description + START) };
	bool is_usual = description + START + (int32_t)lp_read_u32(&cursor) == function &&
			link_address - function < lp_read_u32(&cursor);
	uint8_t size = lp_read_u8(&cursor);
	uint32_t pointer = size ? lp_read_u32(&cursor) : 0;

	if (!is_usual || (size && size != sizeof(pointer)))
		return true;
	if (!pointer)
		return false;

	uint64_t relative = description + TABLE + (int32_t)pointer; /* it is absolute in code for a fixed address */
	uint64_t table = relative - tables->link_address < tables->size ? relative : pointer;

	return table - tables->link_address >= tables->size ||
	       may_list((struct lp_cursor){ .rest = lp_binary_bytes_at(binary, table) }, link_address - function);
}
