/*
 * Choosing the entry of a location list that holds at a site. Where several lines share an address, gcc numbers
 * their rows as views, and gives each entry the views in which it starts and ends. libdw has no call for those.
 */
#include "variables.h"

#include "internal/base/string.h"

#include <gelf.h>

bool lp_location_is_list(Dwarf_Attribute *attribute)
{
	unsigned int form = dwarf_whatform(attribute);

	return form == DW_FORM_sec_offset || form == DW_FORM_loclistx || form == DW_FORM_data4 || form == DW_FORM_data8;
}

/* A pair of ULEBs for each entry of the list. Without them the cursor is empty. */
static struct lp_cursor view_pairs(Dwarf_Attribute *location, Dwarf_Die *owner)
{
	enum { LIST_HEADER_SIZE = 12 }; /* in a .dwo, gcc counts from its end */
	Dwarf_Attribute views;
	Dwarf_Word offset;
	Dwarf_Half version;

	if (dwarf_formudata(dwarf_attr(owner, DW_AT_GNU_locviews, &views), &offset) ||
	    dwarf_cu_info(views.cu, &version, NULL, NULL, NULL, NULL, NULL, NULL))
		return (struct lp_cursor){ 0 };

	struct lp_bytes lists = lp_dwarf_section(dwarf_cu_getdwarf(views.cu), version >= 5 ? "loclists" : "loc");

	offset += dwarf_whatform(location) == DW_FORM_loclistx ? LIST_HEADER_SIZE : 0;
	return lp_cursor_at(lp_unit_contribution(views.cu, DW_SECT_LOCLISTS, lists), offset, false);
}

/* gcc may put a bound before the padding that aligns a block, and count its view among the rows after the padding. */
static bool is_before(const struct lp_site *site, uint64_t address, uint64_t view)
{
	return site->value_address - address <= site->rowless_bytes ? site->view < view : site->value_address < address;
}

static bool at_last_view(Dwarf_Attribute *attribute, uint64_t address, struct lp_operations *ret)
{
	Dwarf_Op *operations;

	if (dwarf_getlocation_addr(attribute, address, &operations, &ret->count, 1) != 1)
		return false;
	ret->items = operations;
	return ret->count > 0;
}

/* Go writes DWARF 4 with the older block form, which libdw refuses. A short block is an exprloc, byte for byte. */
static void accept_short_block(Dwarf_Attribute *attribute)
{
	enum { LARGEST_ONE_BYTE_ULEB = 0x7f };
	Dwarf_Block block;

	if (attribute->form == DW_FORM_block1 && dwarf_formblock(attribute, &block) == 0 &&
	    block.length <= LARGEST_ONE_BYTE_ULEB)
		attribute->form = DW_FORM_exprloc;
}

bool lp_location_at_site(Dwarf_Attribute *attribute, Dwarf_Die *owner, const struct lp_site *site,
			 struct lp_operations *ret)
{
	accept_short_block(attribute);
	*ret = (struct lp_operations){ .attribute = attribute };
	if (site->view == LP_LAST_VIEW || dwarf_whatattr(attribute) != DW_AT_location ||
	    !dwarf_hasattr(owner, DW_AT_GNU_locviews))
		return at_last_view(attribute, site->value_address, ret);

	struct lp_cursor views = view_pairs(attribute, owner);
	Dwarf_Addr base, from, to;
	Dwarf_Op *operations;

	for (ptrdiff_t next = 0;
	     (next = dwarf_getlocations(attribute, next, &base, &from, &to, &operations, &ret->count)) > 0;) {
		uint64_t from_view = lp_read_uleb(&views), to_view = lp_read_uleb(&views);

		if (views.overrun)
			return false;
		ret->items = operations;
		if (!is_before(site, from, from_view) && is_before(site, to, to_view))
			return ret->count > 0;
	}
	return false;
}

bool lp_operations_are_static(struct lp_operations operations)
{
	uint8_t first = operations.items[0].atom, last = operations.items[operations.count - 1].atom;

	return first == DW_OP_addr || first == DW_OP_addrx || first == DW_OP_GNU_addr_index ||
	       last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address;
}
