/* The names that are not a function's own: globals, statics and enumerators. */
#include "variables.h"

#include "internal/base/string.h"

static Dwarf_Die *unit_of(const struct lp_site *site)
{
	return site->scope_count ? &site->scopes[site->scope_count - 1] : NULL;
}

static bool has_value(Dwarf_Die *variable)
{
	return dwarf_hasattr(variable, DW_AT_location) || dwarf_hasattr(variable, DW_AT_const_value);
}

/* The unit in which the source declared it: link-time optimisation puts the code and data of many units in one. */
static Dwarf_CU *home_of(Dwarf_Die *die)
{
	Dwarf_Attribute name;

	return dwarf_attr_integrate(die, DW_AT_name, &name) ? name.cu : NULL;
}

static bool has_enumerator(Dwarf_Die *enumeration, const char *name)
{
	if (dwarf_tag(enumeration) != DW_TAG_enumeration_type)
		return false;
	LP_EACH_CHILD(child, enumeration) {
		if (strcmp(dwarf_diename(&child) ?: "", name) == 0)
			return true;
	}
	return false;
}

/* In C++, one with a specification belongs to a class or a namespace, and is not known by its bare name. */
static bool is_named_variable(Dwarf_Die *die, const char *name)
{
	return dwarf_tag(die) == DW_TAG_variable && strcmp(dwarf_diename(die) ?: "", name) == 0 &&
	       !dwarf_hasattr(die, DW_AT_specification);
}

/* A variable, or the enumeration that has the name, among the children of a scope. Its addr is NULL for none. */
static Dwarf_Die search(Dwarf_Die *parent, const char *name, Dwarf_CU *home)
{
	Dwarf_Die best = { 0 };
	int best_rank = -1;

	LP_EACH_CHILD(child, parent) {
		if (!is_named_variable(&child, name) && !has_enumerator(&child, name))
			continue;

		int rank = 2 * (home_of(&child) == home) + has_value(&child);

		if (rank > best_rank) {
			best = child;
			best_rank = rank;
		}
	}
	return best;
}

static Dwarf_Die search_unit(const struct lp_scope *scope, Dwarf_Die *unit, const char *name, Dwarf_CU *home)
{
	LP_SCOPED(lp_text) key = { 0 };
	bool added;

	lp_text_bytes(&key, &unit->addr, sizeof(unit->addr));
	lp_text_bytes(&key, &home, sizeof(home));
	lp_text_add(&key, name);

	Dwarf_Die *found = lp_map_insert(&scope->variables->unit_names, key.data, key.size, &added);

	if (added)
		*found = search(unit, name, home);
	return *found;
}

/* What the name means at the top of the function's source file, whose unit need not be the one with the code. */
static Dwarf_Die search_file(const struct lp_scope *scope, const char *name)
{
	Dwarf_Die *unit = unit_of(scope->site), *function = lp_site_function(scope->site), home_unit;
	Dwarf_CU *home = function ? home_of(function) : NULL;
	Dwarf_Die near = search_unit(scope, unit, name, home);

	if (!home || home == unit->cu || (near.addr && home_of(&near) == home) ||
	    !dwarf_cu_die(home, &home_unit, NULL, NULL, NULL, NULL, NULL, NULL) ||
	    dwarf_tag(&home_unit) != DW_TAG_compile_unit)
		return near;

	Dwarf_Die declared = search_unit(scope, &home_unit, name, home), defined;

	if (!declared.addr)
		return near;
	if (dwarf_tag(&declared) == DW_TAG_variable && !has_value(&declared) &&
	    lp_index_find_definition(scope->variables->index, &declared, &defined))
		return defined;
	return declared;
}

static struct lp_object locate_global(const struct lp_scope *scope, Dwarf_Die *variable)
{
	struct lp_object object = lp_scope_locate(scope, variable, 0);
	const struct lp_term *address = lp_object_address(scope->arena, &object);

	if (address->kind != LP_TERM_ADDRESS || !lp_die_flag(variable, DW_AT_external))
		return object;
	return lp_object_at(scope->arena, object.type, lp_scope_exported(scope, address));
}

static bool enumerator_of(const struct lp_scope *scope, Dwarf_Die *enumeration, const char *name, struct lp_object *ret)
{
	return lp_object_of_enumerator(scope->arena, lp_type_from_die(&scope->variables->types, enumeration), name,
				       ret);
}

static bool find_indexed_variable(const struct lp_scope *scope, const char *name, struct lp_object *ret)
{
	Dwarf_Die die;

	if (!scope->variables->index || !lp_index_find(scope->variables->index, LP_NAME_VARIABLE, name, &die))
		return false;
	*ret = locate_global(scope, &die);
	return true;
}

static bool find_indexed(const struct lp_scope *scope, const char *name, struct lp_object *ret)
{
	Dwarf_Die die, parent;

	if (find_indexed_variable(scope, name, ret))
		return true;
	if (!scope->variables->index || !lp_index_find(scope->variables->index, LP_NAME_ENUMERATOR, name, &die) ||
	    !dwarf_diecu(&die, &parent, NULL, NULL))
		return false;
	/* dwarf_getscopes_die() does not look inside an enum. */
	for (Dwarf_Die inner = parent; lp_die_step_towards(&inner, die.addr) && inner.addr < die.addr;)
		parent = inner;
	return enumerator_of(scope, &parent, dwarf_diename(&die) ?: "", ret);
}

const char *lp_scope_next_qualified(const struct lp_scope *scope, const char *name, size_t *length)
{
	const char *function = scope->site->frames.count ? scope->site->frames.items[0].function : NULL;
	const char *separator = lp_site_is_go(scope->site) ? "." : "::";

	for (*length = function ? strnlen(function, *length) : 0; (*length)--;)
		if (lp_starts_with(function + *length, separator))
			return lp_arena_format(scope->arena, "%.*s%s%s", (int)*length, function, separator, name);
	return NULL;
}

static bool find_declared(const struct lp_scope *scope, Dwarf_Die *die, const char *name, struct lp_object *ret)
{
	if (dwarf_tag(die) == DW_TAG_enumeration_type)
		return enumerator_of(scope, die, name, ret);
	if (!dwarf_hasattr(die, DW_AT_declaration)) {
		*ret = locate_global(scope, die);
		return true;
	}

	/* An extern. Its symbol is the very one that the linker chose, where a namesake in another unit may not be. */
	const struct lp_type *type = lp_scope_type_of(scope, die);

	if (type->size && lp_scope_symbol(scope, name, type, ret))
		return true;
	if (!find_indexed_variable(scope, name, ret) && !lp_scope_symbol(scope, name, type, ret))
		*ret = lp_object_unavailable(scope->arena, type, "defined in another file");
	return true;
}

bool lp_scope_find_global(const struct lp_scope *scope, const char *name, struct lp_object *ret)
{
	const struct lp_site *site = scope->site;
	Dwarf_Die *function = lp_site_function(site);
	size_t length = SIZE_MAX;

	if (lp_starts_with(name, "::")) {
		name += 2;
	} else {
		for (Dwarf_Die *block = site->scopes; function && block <= function; block++) {
			Dwarf_Die origin = *block;

			lp_die_follow(block, DW_AT_abstract_origin, &origin);

			Dwarf_Die found = search(&origin, name, NULL);

			if (found.addr &&
			    (dwarf_tag(&found) != DW_TAG_variable || dwarf_hasattr(&found, DW_AT_declaration)))
				return find_declared(scope, &found, name, ret);
		}
		for (const char *qualified; (qualified = lp_scope_next_qualified(scope, name, &length));)
			if (find_indexed(scope, qualified, ret))
				return true;
	}

	Dwarf_Die found = unit_of(site) ? search_file(scope, name) : (Dwarf_Die){ 0 };

	if (found.addr)
		return find_declared(scope, &found, name, ret);
	return find_indexed(scope, name, ret) || lp_scope_symbol(scope, name, NULL, ret);
}

void lp_scope_list_globals(const struct lp_scope *scope, struct lp_variable_list *list)
{
	LP_SCOPED(lp_map) seen = { 0 };

	if (!unit_of(scope->site))
		return;
	LP_EACH(variable, list)
		lp_map_add(&seen, variable->name, strlen(variable->name));

	/* Definitions first, so that they stand in for their declarations. */
	for (int pass = 0; pass < 2; pass++) {
		LP_EACH_CHILD(child, unit_of(scope->site)) {
			const char *name = dwarf_tag(&child) == DW_TAG_variable ? dwarf_diename(&child) : NULL;
			struct lp_variable variable = { .name = name, .kind = LP_VARIABLE_GLOBAL };

			if (!name || dwarf_hasattr(&child, DW_AT_declaration) != pass ||
			    !lp_map_add(&seen, name, strlen(name)))
				continue;
			if (pass == 0)
				variable.object = locate_global(scope, &child);
			else if (!lp_scope_symbol(scope, name, lp_scope_type_of(scope, &child), &variable.object))
				continue;
			LP_PUSH(list, variable);
		}
	}
}
