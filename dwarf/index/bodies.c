/* The out-of-line function around an address. */
#include "../reader/unit.h"
#include "internal/dwarf/symbols.h"

/* A function that the linker merged from several units is described by each of them. */
struct body_key {
	uint64_t entry;
	const struct lp_routine *routine;
};

const struct lp_body *lp_routine_body(struct lp_routine *routine)
{
	struct lp_routine *host = lp_routine_host(routine);
	struct body_key key = { lp_routine_entry(host), host };

	if (!key.entry || host->is_inlined)
		return NULL;

	struct lp_body *body = lp_map_insert(&host->unit->index->bodies, &key, sizeof(key), NULL);

	*body = (struct lp_body){ key.entry, lp_routine_extents(host), host, host->unit };
	return body;
}

/* Where static functions share the name, there is no telling which is meant. */
static const struct lp_symbol *only_symbol_named(struct lp_binary *binary, const char *name)
{
	const struct lp_symbol *first = lp_binary_symbol_named(binary, name, NULL);

	for (const struct lp_symbol *other = first; other; other = lp_binary_symbol_named(binary, name, other))
		if (other->link_address != first->link_address)
			return NULL;
	return first;
}

static struct lp_extent extent_of(const struct lp_symbol *symbol)
{
	return (struct lp_extent){ symbol->link_address, symbol->link_address + symbol->size };
}

/* The extents of the symbol at the address and of its .cold part, the entry's first. */
static size_t extents_from_symbols(struct lp_binary *binary, uint64_t address, struct lp_extent extents[2])
{
	const struct lp_symbol *symbol = lp_binary_symbol_at(binary, address), *other;

	if (!symbol || address - symbol->link_address >= symbol->size) {
		const struct lp_section *text = lp_binary_section_at(binary, address);
		struct lp_unwind_entry entry;

		if (lp_binary_unwind_entry_at(binary, address, &entry) && entry.from >= text->link_address) {
			extents[0] =
				(struct lp_extent){ entry.from, LP_MIN(entry.to, text->link_address + text->size) };
			return 1;
		}
		if (!symbol)
			return 0;
		/* Assembly that gives no size: all that is known is that the code runs from the symbol to here. */
		extents[0] = (struct lp_extent){ symbol->link_address, address + 1 };
		return 1;
	}
	extents[0] = extent_of(symbol);
	if (lp_symbol_role(symbol->name, NULL) == LP_ROLE_COLD) {
		LP_SCOPED_FREE char *hot = lp_strndup(symbol->name, strstr(symbol->name, ".cold") - symbol->name);

		other = only_symbol_named(binary, hot);
		extents[1] = extents[0];
		extents[0] = extent_of(other ?: symbol);
	} else {
		LP_SCOPED_FREE char *cold = lp_format("%s.cold", symbol->name);

		other = only_symbol_named(binary, cold);
		extents[1] = extent_of(other ?: symbol);
	}
	return other ? 2 : 1;
}

static const struct lp_body *body_without_routine(struct lp_index *index, struct lp_unit *unit, uint64_t address)
{
	struct lp_extent extents[2];

	if (!lp_binary_has_code_at(index->binary, address))
		return NULL;

	const struct lp_symbol *symbol = lp_binary_symbol_at(index->binary, address);
	struct lp_extent key = symbol ? extent_of(symbol) : (struct lp_extent){ 0 };
	struct lp_body *body = lp_map_find(&index->bodies, &key, sizeof(key));

	if (body && lp_extents_contain(body->extents, address))
		return body;

	size_t count = extents_from_symbols(index->binary, address, extents);

	if (!count)
		return NULL;
	body = lp_map_insert(&index->bodies, &extents[0], sizeof(extents[0]), NULL);
	*body = (struct lp_body){ .entry = extents[0].from,
				  .unit = unit,
				  .extents = { lp_arena_copy(&index->arena, extents, count * sizeof(*extents)),
					       count } };
	return body;
}

static void list_hosts(struct lp_unit *unit)
{
	LP_EACH(routine, &lp_unit_outline(unit)->routines) {
		struct lp_extents extents =
			routine->is_inlined ? (struct lp_extents){ 0 } : lp_routine_extents(routine);

		LP_EACH(extent, &extents)
			LP_PUSH(&unit->hosts,
				{ extent->from, extent->to, .item = routine - unit->outline.routines.items });
	}
	lp_address_ranges_index(&unit->hosts);
}

static struct lp_routine *host_at(struct lp_unit *unit, uint64_t link_address)
{
	if (!unit->hosts.count)
		list_hosts(unit);

	const struct lp_address_range *range = lp_address_ranges_find(&unit->hosts, link_address);

	return range ? &unit->outline.routines.items[range->item] : NULL;
}

const struct lp_body *lp_unit_body_at(struct lp_unit *unit, uint64_t link_address)
{
	struct lp_routine *host = host_at(unit, link_address);

	return host ? lp_routine_body(host) : body_without_routine(unit->index, unit, link_address);
}

static struct lp_unit *unit_at(struct lp_index *index, uint64_t link_address)
{
	Dwarf_Die die;

	return lp_binary_unit_at(index->binary, link_address, &die) ? lp_index_unit_holding(index, die.addr) : NULL;
}

struct lp_routine *lp_index_host_at(struct lp_index *index, uint64_t link_address)
{
	struct lp_unit *unit = unit_at(index, link_address);

	return unit ? host_at(unit, link_address) : NULL;
}

const struct lp_body *lp_index_body_at(struct lp_index *index, uint64_t link_address)
{
	struct lp_unit *unit = unit_at(index, link_address);

	return unit ? lp_unit_body_at(unit, link_address) : body_without_routine(index, NULL, link_address);
}
