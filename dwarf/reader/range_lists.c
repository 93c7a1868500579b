/* DW_AT_low_pc, DW_AT_high_pc and DW_AT_ranges, in DWARF 2 to 5 and in split units. */
#include "range_lists.h"

#include <dwarf.h>

enum { MAX_ENTRIES_A_BYTE = 16, LISTS_HEADER_SIZE = 12, LISTS_HEADER_SIZE_64 = 20 };

static struct lp_cursor cursor_at(const struct lp_range_reader *reader, struct lp_bytes bytes, uint64_t offset)
{
	return lp_cursor_at(bytes, offset, reader->unit->file->swap);
}

static uint64_t read_address(const struct lp_range_reader *reader, struct lp_cursor *cursor)
{
	return lp_read_sized(cursor, reader->unit->address_size);
}

static uint64_t numbered_address(const struct lp_range_reader *reader, uint64_t number)
{
	struct lp_cursor cursor = cursor_at(reader, reader->addresses, number * reader->unit->address_size);

	return read_address(reader, &cursor);
}

static bool is_numbered_address(unsigned int form)
{
	return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
	       (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

static uint64_t address_of(const struct lp_range_reader *reader, struct lp_raw_value value)
{
	return is_numbered_address(value.form) ? numbered_address(reader, value.number) : value.number;
}

static void read_bases(struct lp_range_reader *reader, const struct lp_walker *at_root)
{
	uint64_t first_address = lp_walker_value(at_root, DW_AT_addr_base).number
					 ?: lp_walker_value(at_root, DW_AT_GNU_addr_base).number;

	reader->addresses = cursor_at(reader, at_root->unit->file->addr, first_address).rest;
	reader->unit_start = address_of(reader, lp_walker_value(at_root, DW_AT_low_pc));
	reader->lists_base =
		lp_walker_value(at_root, reader->unit->version >= 5 ? DW_AT_rnglists_base : DW_AT_GNU_ranges_base)
			.number;
}

/* A split unit's addresses are its skeleton's. Before DWARF 5, so are its lists. */
struct lp_range_reader lp_range_reader_start(const struct lp_walker *at_root)
{
	const struct lp_unit *unit = at_root->unit;
	struct lp_range_reader reader = {
		.unit = unit,
		.lists = unit->version >= 5 ? unit->file->rnglists : (unit->skeleton ?: unit)->file->ranges,
		.entries_left = MAX_ENTRIES_A_BYTE * unit->bytes.size,
	};

	if (!unit->skeleton) {
		read_bases(&reader, at_root);
		return reader;
	}
	LP_SCOPED(lp_walker) skeleton = lp_walker_start(unit->skeleton);

	if (skeleton.shape)
		read_bases(&reader, &skeleton);
	if (unit->version >= 5)
		reader.lists_base = unit->offset_size == sizeof(uint64_t) ? LISTS_HEADER_SIZE_64 : LISTS_HEADER_SIZE;
	return reader;
}

/* Each of these two reads one entry of a list, which is an extent or a new base. False at the list's end. */
static bool read_pair(const struct lp_range_reader *reader, struct lp_cursor *list, uint64_t *base,
		      struct lp_extent *extent)
{
	uint64_t from = read_address(reader, list), to = read_address(reader, list);

	if (from == (reader->unit->address_size == sizeof(uint32_t) ? UINT32_MAX : UINT64_MAX))
		*base = to;
	else
		*extent = (struct lp_extent){ *base + from, *base + to };
	return from || to;
}

static bool read_entry(const struct lp_range_reader *reader, struct lp_cursor *list, uint64_t *base,
		       struct lp_extent *extent)
{
	switch (lp_read_u8(list)) {
	case DW_RLE_base_address:
		*base = read_address(reader, list);
		return true;
	case DW_RLE_base_addressx:
		*base = numbered_address(reader, lp_read_uleb(list));
		return true;
	case DW_RLE_offset_pair:
		extent->from = *base + lp_read_uleb(list);
		extent->to = *base + lp_read_uleb(list);
		return true;
	case DW_RLE_start_end:
		extent->from = read_address(reader, list);
		extent->to = read_address(reader, list);
		return true;
	case DW_RLE_startx_endx:
		extent->from = numbered_address(reader, lp_read_uleb(list));
		extent->to = numbered_address(reader, lp_read_uleb(list));
		return true;
	case DW_RLE_start_length:
		extent->from = read_address(reader, list);
		extent->to = extent->from + lp_read_uleb(list);
		return true;
	case DW_RLE_startx_length:
		extent->from = numbered_address(reader, lp_read_uleb(list));
		extent->to = extent->from + lp_read_uleb(list);
		return true;
	default:
		return false;
	}
}

static uint64_t list_offset(const struct lp_range_reader *reader, struct lp_raw_value ranges)
{
	const struct lp_unit *unit = reader->unit;

	if (ranges.form != DW_FORM_rnglistx)
		return ranges.number + (unit->version < 5 && unit->skeleton ? reader->lists_base : 0);
	struct lp_cursor offsets =
		cursor_at(reader, reader->lists, reader->lists_base + ranges.number * unit->offset_size);
	uint64_t offset = lp_read_sized(&offsets, unit->offset_size);

	return offsets.overrun ? UINT64_MAX : reader->lists_base + offset;
}

static void read_list(struct lp_range_reader *reader, uint64_t offset, struct lp_extent_list *extents)
{
	struct lp_cursor list = cursor_at(reader, reader->lists, offset);

	for (uint64_t base = reader->unit_start; reader->entries_left; reader->entries_left--) {
		struct lp_extent extent = { 0 };

		if (!(reader->unit->version >= 5 ? read_entry : read_pair)(reader, &list, &base, &extent) ||
		    list.overrun)
			return;
		if (extent.from < extent.to)
			LP_PUSH(extents, extent);
	}
}

void lp_read_ranges(struct lp_range_reader *reader, const struct lp_walker *walker, struct lp_extent_list *extents)
{
	struct lp_raw_value high = lp_walker_value(walker, DW_AT_high_pc), low, ranges;

	if (high.form && (low = lp_walker_value(walker, DW_AT_low_pc)).form) {
		bool is_size = high.form != DW_FORM_addr && !is_numbered_address(high.form);
		uint64_t from = address_of(reader, low), to = is_size ? from + high.number : address_of(reader, high);

		if (from < to)
			LP_PUSH(extents, { from, to });
	} else if ((ranges = lp_walker_value(walker, DW_AT_ranges)).form) {
		read_list(reader, list_offset(reader, ranges), extents);
	}
}
