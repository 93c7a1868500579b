/* The types that a value may have at a hit: derived classes, what a Go interface may hold, a trait's implementers. */
#include "../reader/walker.h"
#include "die_types.h"

#include "internal/base/string.h"
#include "internal/dwarf/spelling.h"
#include "internal/dwarf/symbols.h"

enum { MAX_CLASSES = 1024, MAX_NAMES_SOUGHT = 32 };

/* The symbols of vtables, by the names of their classes without blanks; NULL for a name that several have. */
static const struct lp_map *vtables_of(struct lp_type_reader *reader)
{
	static const char prefix[] = "vtablefor";

	if (reader->vtables.value_size)
		return &reader->vtables;
	reader->vtables = LP_MAP_OF(const struct lp_symbol *);
	LP_EACH(symbol, lp_binary_symbols(reader->index->binary)) {
		LP_SCOPED_FREE char *spelt =
			lp_starts_with(symbol->name, "_ZTV") ? lp_demangle(symbol->name, false) : NULL;
		LP_SCOPED_FREE char *name = lp_without_blanks(spelt ?: "");
		bool added;

		if (!lp_starts_with(name, prefix))
			continue;

		const struct lp_symbol **known =
			lp_map_insert(&reader->vtables, name + strlen(prefix), strlen(name + strlen(prefix)), &added);

		*known = added || (*known && (*known)->link_address == symbol->link_address) ? symbol : NULL;
	}
	return &reader->vtables;
}

static const struct lp_symbol *vtable_named(struct lp_type_reader *reader, const char *class_name)
{
	LP_SCOPED_FREE char *name = lp_without_blanks(class_name);
	const struct lp_symbol **found = lp_map_find(vtables_of(reader), name, strlen(name));

	return found ? *found : NULL;
}

/* DWARF and the demangler spell template arguments differently, so a method's linkage name says it best. */
static const struct lp_symbol *vtable_of(struct lp_type_reader *reader, Dwarf_Die *class)
{
	LP_EACH_CHILD(method, class) {
		const char *linkage_name = lp_die_string(&method, DW_AT_linkage_name);
		LP_SCOPED_FREE char *name = linkage_name ? lp_demangle(linkage_name, false) : NULL;
		LP_SCOPED_FREE char *ending = lp_format("::%s", dwarf_diename(&method) ?: "");
		size_t length = name ? strlen(name) : 0;

		if (length > strlen(ending) && lp_ends_with(name, ending)) {
			name[length - strlen(ending)] = '\0';
			return vtable_named(reader, name);
		}
	}
	return vtable_named(reader, lp_qualified_name(reader->arena, class, "(anonymous namespace)"));
}

struct inheritance {
	const char *base;
	Dwarf_Die derived;
};

struct hierarchy {
	LP_VECTOR(struct inheritance) links;
	struct lp_map units_read, classes_met;
};

static void read_inheritances(struct hierarchy *hierarchy, struct lp_unit *unit)
{
	LP_SCOPED_FREE LP_VECTOR(Dwarf_Die) parents = { 0 };
	LP_SCOPED(lp_walker) walker = lp_walker_start(unit);

	while (lp_walker_next(&walker)) {
		Dwarf_Die die = lp_walker_die(&walker), base;

		while (parents.count <= walker.depth)
			LP_PUSH(&parents, die);
		parents.items[walker.depth] = die;
		if (walker.shape->tag == DW_TAG_inheritance && walker.depth && lp_die_type(&die, &base) &&
		    dwarf_peel_type(&base, &base) == 0 && dwarf_diename(&base))
			LP_PUSH(&hierarchy->links, { dwarf_diename(&base), parents.items[walker.depth - 1] });
	}
}

/* A base is known by its bare name. That may bring in a stranger, whose vtable no hit will have. */
static void find_derived_classes(struct lp_type_reader *reader, const char *name, struct lp_dynamic_types *types)
{
	struct hierarchy hierarchy = { 0 };
	LP_SCOPED_FREE struct lp_strings names = { 0 };

	LP_PUSH(&names, name);
	for (size_t i = 0; i < names.count; i++) {
		LP_SCOPED_FREE struct lp_units units = { 0 };
		LP_SCOPED_FREE char *stem = lp_strndup(names.items[i], lp_bare_name_length(names.items[i]));

		if (i < MAX_NAMES_SOUGHT)
			lp_index_units_mentioning(reader->index, stem, &units);
		LP_EACH(unit, &units)
			if (lp_map_add(&hierarchy.units_read, unit, sizeof(*unit)))
				read_inheritances(&hierarchy, *unit);
		LP_EACH(link, &hierarchy.links) {
			if (strcmp(link->base, names.items[i]) != 0 || !dwarf_diename(&link->derived) ||
			    names.count == MAX_CLASSES)
				continue;

			const struct lp_symbol *vtable = vtable_of(reader, &link->derived);
			LP_SCOPED_FREE char *key =
				lp_format("%s %p", dwarf_diename(&link->derived), (const void *)vtable);

			if (!lp_map_add(&hierarchy.classes_met, key, strlen(key)))
				continue;
			LP_PUSH(&names, dwarf_diename(&link->derived));
			if (vtable && vtable->size) /* an object points past its start, and perhaps to its end */
				LP_PUSH(types, { lp_type_from_die(reader, &link->derived), vtable->link_address + 1,
						 vtable->size, .is_likely = true });
		}
	}
	LP_RELEASE(&hierarchy.links);
	lp_map_release(&hierarchy.units_read);
	lp_map_release(&hierarchy.classes_met);
}

struct trait_vtable {
	const char *name; /* <TYPE as TRAIT>::{vtable} */
	uint64_t link_address;
	Dwarf_Die type;
};

static void read_trait_vtables(struct lp_type_reader *reader, struct lp_unit *unit)
{
	LP_SCOPED(lp_walker) walker = lp_walker_start(unit);

	while (lp_walker_next(&walker)) {
		if (walker.depth != 1 || walker.shape->tag != DW_TAG_variable)
			continue;

		Dwarf_Die die = lp_walker_die(&walker), type;
		const Dwarf_Op *location = lp_die_simple_location(&die);
		bool added;

		if (!location || location->atom != DW_OP_addr || !location->number || !dwarf_diename(&die) ||
		    !lp_die_type(&die, &type) || !lp_die_follow(&type, DW_AT_containing_type, &type))
			continue;

		struct trait_vtable *known =
			lp_map_insert(&reader->traits, &location->number, sizeof(location->number), &added);

		if (added)
			*known = (struct trait_vtable){ dwarf_diename(&die), location->number, type };
		else if (strcmp(known->name, dwarf_diename(&die)) != 0) /* two that were alike have been merged */
			known->name = "";
	}
}

static void find_implementers(struct lp_type_reader *reader, const char *name, struct lp_dynamic_types *types)
{
	if (!reader->traits.value_size) {
		reader->traits = LP_MAP_OF(struct trait_vtable);
		LP_EACH(unit, lp_index_units(reader->index))
			if (lp_die_language(&(*unit)->die) == LP_LANGUAGE_RUST)
				read_trait_vtables(reader, *unit);
	}

	const char *trait = strstr(name, "dyn ") ? strstr(name, "dyn ") + strlen("dyn ") : name;
	LP_SCOPED_FREE char *wanted = lp_format(" as %.*s", (int)strcspn(trait, "<>,) "), trait);

	LP_EACH_VALUE(struct trait_vtable, vtable, &reader->traits)
		if (strstr(vtable->name, wanted))
			LP_PUSH(types,
				{ lp_type_from_die(reader, &vtable->type), vtable->link_address, .is_likely = true });
}

/* Notes the types that have an itab, and whether one is for this interface. Gives where the types' data starts. */
static uint64_t read_go_symbols(struct lp_binary *binary, const char *interface, struct lp_map *implementers)
{
	LP_SCOPED_FREE char *ending = lp_format(",%s", interface);
	uint64_t start = 0;

	LP_EACH(symbol, lp_binary_symbols(binary)) {
		if (strcmp(symbol->name, "runtime.types") == 0)
			start = symbol->link_address;
		if (!lp_starts_with(symbol->name, "go:itab.") && !lp_starts_with(symbol->name, "go.itab."))
			continue;

		const char *name = symbol->name + strlen("go:itab."), *comma = strstr(name, ending);
		bool is_own = comma && strcmp(comma, ending) == 0;
		bool *known =
			lp_map_insert(implementers, name, is_own ? (size_t)(comma - name) : strcspn(name, ","), NULL);

		*known |= is_own;
	}
	return start;
}

/* Of the program's own package, or made of built-in types alone. */
static bool is_everyday_go_type(const char *name)
{
	return strstr(name, "main.") || (!strpbrk(name, ".(;") && !strstr(name, "chan ") && !strstr(name, "struct {") &&
					 name[0] != '*' && (name[0] != '[' || name[1] == ']'));
}

/* The flag was in a type's kind, and is now among its other flags. */
static bool is_direct_go_type(struct lp_binary *binary, uint64_t link_address, unsigned int word)
{
	enum { FLAGS = 4, KIND = 7, IS_DIRECT = 1 << 5 };
	struct lp_bytes bytes = lp_binary_bytes_at(binary, link_address + 2 * (uint64_t)word);

	return bytes.size > KIND && (bytes.data[FLAGS] | bytes.data[KIND]) & IS_DIRECT;
}

/* The linker puts all types in one unit. An interface with methods holds only what is somewhere made into one. */
static void find_go_types(struct lp_type_reader *reader, Dwarf_Die *interface, const char *name,
			  struct lp_dynamic_types *types)
{
	LP_SCOPED(lp_map) implementers = LP_MAP_OF(bool);
	struct lp_binary *binary = reader->index->binary;
	uint64_t start = read_go_symbols(binary, name, &implementers);
	bool has_methods = strcmp(dwarf_diename(interface), "runtime.iface") == 0;
	uint8_t word;
	Dwarf_Die unit;

	if (!start || !dwarf_diecu(interface, &unit, &word, NULL))
		return;
	LP_EACH_CHILD(die, &unit) {
		Dwarf_Attribute attribute;
		Dwarf_Addr address = 0;

		dwarf_formaddr(dwarf_attr(&die, LP_AT_GO_RUNTIME_TYPE, &attribute), &address);

		const char *own = address ? dwarf_diename(&die) : NULL;
		const bool *is_own = own ? lp_map_find(&implementers, own, strlen(own)) : NULL;

		if (!own || (has_methods && !is_own && !strstr(own, "main.")) || lp_starts_with(own, "noalg.") ||
		    lp_die_number(&die, LP_AT_GO_KIND, 0) == LP_GO_INTERFACE)
			continue;
		address += address < start ? start : 0;
		LP_PUSH(types, { lp_type_from_die(reader, &die), address,
				 .is_direct = is_direct_go_type(binary, address, word),
				 .is_likely = (is_own && *is_own) || is_everyday_go_type(own) });
	}
	LP_SORT_BY(it, types, !it->is_likely, strlen(it->type->name), it->link_address);
}

const struct lp_dynamic_types *lp_find_dynamic_types(struct lp_type_reader *reader, Dwarf_Die *die,
						     const char *interface_name)
{
	const char *name = interface_name ?: dwarf_diename(die) ?: "";
	enum lp_language language = lp_die_language(die);
	LP_SCOPED_FREE struct lp_dynamic_types types = { 0 };
	bool added;

	reader->dynamic_types.value_size = sizeof(types);

	struct lp_dynamic_types *known = lp_map_insert(&reader->dynamic_types, name, strlen(name), &added);

	if (!added || !reader->index)
		return known;
	if (language == LP_LANGUAGE_GO)
		find_go_types(reader, die, name, &types);
	else if (language == LP_LANGUAGE_RUST)
		find_implementers(reader, name, &types);
	else
		find_derived_classes(reader, name, &types);
	known->items = LP_ARENA_ITEMS(reader->arena, &types);
	known->count = types.count;
	return known;
}

void lp_type_reader_release(struct lp_type_reader *reader)
{
	lp_map_release(&reader->types);
	lp_map_release(&reader->dynamic_types);
	lp_map_release(&reader->vtables);
	lp_map_release(&reader->traits);
}
