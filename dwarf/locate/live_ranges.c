/* Where in a function a variable has a value. */
#include "variables.h"

static void add_range(struct lp_address_ranges *ranges, uint64_t from, uint64_t to)
{
	if (ranges->count && ranges->items[ranges->count - 1].end == from)
		ranges->items[ranges->count - 1].end = to;
	else if (from < to)
		LP_PUSH(ranges, { .start = from, .end = to });
}

/* The block or function that has the variable as a child, or else the function. */
static Dwarf_Die *owner_of(const struct lp_site *site, const Dwarf_Die *variable)
{
	for (size_t i = 0; i + 1 < site->scope_count; i++) {
		LP_EACH_CHILD(child, &site->scopes[i]) {
			if (child.addr == variable->addr)
				return &site->scopes[i];
		}
	}
	return lp_site_function(site);
}

void lp_scope_live_ranges(const struct lp_scope *scope, const struct lp_variable *variable,
			  struct lp_address_ranges *ranges)
{
	Dwarf_Die die = variable->die, *owner = owner_of(scope->site, &die);
	Dwarf_Attribute attribute;
	Dwarf_Addr base, from, to;
	Dwarf_Op *operations;
	size_t count;

	if (!die.addr || !owner)
		return;
	if (!dwarf_attr(&die, DW_AT_location, &attribute) || !lp_location_is_list(&attribute)) {
		struct lp_object object = lp_scope_locate(scope, &die, 0);

		for (ptrdiff_t next = 0;
		     lp_object_known_bits(&object) && (next = dwarf_ranges(owner, next, &base, &from, &to)) > 0;)
			add_range(ranges, from, to);
		return;
	}
	for (ptrdiff_t next = 0;
	     (next = dwarf_getlocations(&attribute, next, &base, &from, &to, &operations, &count)) > 0;) {
		struct lp_object object =
			lp_operations_locate(scope, (struct lp_operations){ &attribute, operations, .count = count },
					     variable->object.type, 0);

		if (lp_object_known_bits(&object))
			add_range(ranges, from, to);
	}
}
