/* From a place as the kernel lists it back to an address of a binary. */
#include "internal/probe/target.h"

#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"

struct lp_listed_place lp_listed_place_parse(const struct lp_defined_site *site, struct lp_arena *arena)
{
	char *text = lp_arena_strdup(arena, site->place), *colon = strrchr(text, ':');
	char *rest = colon ? colon + 1 : text;
	struct lp_listed_place place = { .target.kind = LP_TARGET_KERNEL };

	if (colon) {
		*colon = '\0';
		place.target.kind = site->kind == LP_UPROBE ? LP_TARGET_FILE : LP_TARGET_MODULE;
		place.target.path = text;
	}
	if (site->kind == LP_KPROBE)
		place.symbol = strsep(&rest, "+");
	place.offset = rest ? strtoull(rest, NULL, 0) : 0;
	return place;
}

bool lp_listed_place_locate(const struct lp_listed_place *place, struct lp_target *target, uint64_t *link_address)
{
	if (!target->binary)
		return false;
	/* Such a path meant something only to the process that defined the probe. */
	if (!place->symbol)
		return !lp_starts_with(place->target.path, "/proc/self/") &&
		       lp_binary_link_address(target->binary, place->offset, link_address);

	const struct lp_symbol *symbol = lp_binary_symbol_named(target->binary, place->symbol, NULL);

	if (symbol)
		*link_address = symbol->link_address + place->offset;
	return symbol;
}
