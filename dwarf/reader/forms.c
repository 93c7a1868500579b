/* The encodings of DWARF attributes. */
#include "walker.h"

#include <dwarf.h>

uint16_t lp_form_size(uint64_t form, const struct lp_unit *unit)
{
	switch (form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		return 0;
	case DW_FORM_data1:
	case DW_FORM_flag:
	case DW_FORM_ref1:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		return 1;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		return 2;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		return 3;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		return 4;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sup8:
	case DW_FORM_ref_sig8:
		return 8;
	case DW_FORM_data16:
		return 16;
	case DW_FORM_addr:
		return unit->address_size;
	case DW_FORM_ref_addr:
		return unit->version == 2 ? unit->address_size : unit->offset_size;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_strp_alt:
	case DW_FORM_GNU_ref_alt:
		return unit->offset_size;
	default:
		return LP_VARIABLE_SIZE;
	}
}

uint64_t lp_read_sized(struct lp_cursor *cursor, size_t size)
{
	if (size == sizeof(uint32_t))
		return lp_read_u32(cursor);

	struct lp_bytes bytes = lp_read_bytes(cursor, size);
	bool is_big_endian = cursor->swap != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
	uint64_t number = 0;

	for (size_t i = 0; i < bytes.size; i++)
		number = number << 8 | bytes.data[is_big_endian ? i : bytes.size - 1 - i];
	return number;
}

static const void *byte_at(struct lp_bytes bytes, uint64_t offset)
{
	return offset < bytes.size ? bytes.data + offset : NULL;
}

static const char *numbered_string(const struct lp_unit *unit, uint64_t number)
{
	struct lp_cursor offsets = lp_cursor_at(
		unit->file->str_offsets, unit->root.str_offsets_base + number * unit->offset_size, unit->file->swap);
	uint64_t offset = lp_read_sized(&offsets, unit->offset_size);

	return offsets.overrun ? NULL : byte_at(unit->file->str, offset);
}

static struct lp_raw_value interpret(uint64_t form, uint64_t number, const struct lp_unit *unit)
{
	const struct lp_debug_file *file = unit->file;

	switch (form) {
	case DW_FORM_strp:
		return (struct lp_raw_value){ .string = byte_at(file->str, number) };
	case DW_FORM_line_strp:
		return (struct lp_raw_value){ .string = byte_at(file->line_str, number) };
	case DW_FORM_strp_sup:
	case DW_FORM_GNU_strp_alt:
		return (struct lp_raw_value){ .string =
						      file->alternate ? byte_at(file->alternate->str, number) : NULL };
	case DW_FORM_strx:
	case DW_FORM_strx1 ... DW_FORM_strx4:
	case DW_FORM_GNU_str_index:
		return (struct lp_raw_value){ .string = numbered_string(unit, number) };
	case DW_FORM_ref1 ... DW_FORM_ref_udata:
		return (struct lp_raw_value){ .target = byte_at(unit->bytes, number) };
	case DW_FORM_ref_addr:
		return (struct lp_raw_value){ .target = byte_at(file->info, number) };
	case DW_FORM_ref_sup4:
	case DW_FORM_ref_sup8:
	case DW_FORM_GNU_ref_alt:
		return (struct lp_raw_value){ .target =
						      file->alternate ? byte_at(file->alternate->info, number) : NULL };
	default:
		return (struct lp_raw_value){ .number = number };
	}
}

struct lp_raw_value lp_read_form(struct lp_cursor *cursor, uint64_t form, const struct lp_unit *unit)
{
	if (form == DW_FORM_indirect)
		form = lp_read_uleb(cursor);

	uint16_t size = lp_form_size(form, unit);

	if (size != LP_VARIABLE_SIZE)
		return interpret(form, lp_read_sized(cursor, size), unit);
	switch (form) {
	case DW_FORM_string:
		return (struct lp_raw_value){ .string = lp_read_string(cursor) };
	case DW_FORM_sdata:
		return (struct lp_raw_value){ .number = lp_read_sleb(cursor) };
	case DW_FORM_block1:
	case DW_FORM_block2:
	case DW_FORM_block4:
		lp_read_bytes(cursor, lp_read_sized(cursor, form == DW_FORM_block1   ? 1
							    : form == DW_FORM_block2 ? 2
										     : 4));
		return (struct lp_raw_value){ 0 };
	case DW_FORM_block:
	case DW_FORM_exprloc:
		lp_read_bytes(cursor, lp_read_uleb(cursor));
		return (struct lp_raw_value){ 0 };
	default: /* all the others are ULEBs */
		return interpret(form, lp_read_uleb(cursor), unit);
	}
}
