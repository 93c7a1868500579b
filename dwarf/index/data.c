/* Finding variables, types and enumerators that are defined in other units. */
#include "../reader/walker.h"
#include "internal/base/string.h"
#include "internal/dwarf/die.h"

#include <dwarf.h>

struct data_search {
	enum lp_name_kind kind;
	const char *name, *bare;		 /* NULL where only the declarations are followed */
	LP_VECTOR(const uint8_t *) declarations; /* of variables of that name, which a later DIE may define */
	LP_VECTOR(const char *) scopes;		 /* the names of the DIEs around the walker's, by depth */
};

static bool is_of_kind(enum lp_name_kind kind, unsigned int tag)
{
	if (kind == LP_NAME_VARIABLE)
		return tag == DW_TAG_variable || tag == DW_TAG_member;
	if (kind == LP_NAME_TYPE)
		return lp_is_tagged_type(tag) || tag == DW_TAG_typedef || tag == DW_TAG_base_type;
	return tag == DW_TAG_enumerator;
}

/* Whether the qualifiers of the name are among the scopes, in order. Others, such as a plain enum, may lie between. */
static bool is_in_scope(const struct data_search *search, unsigned int depth)
{
	const char *rest = search->name + strspn(search->name, ":");

	for (size_t i = 1; i < depth && rest < search->bare; i++) {
		const char *scope = search->scopes.items[i];

		if (scope && lp_starts_with(rest, scope) && lp_starts_with(rest + strlen(scope), "::"))
			rest += strlen(scope) + 2;
	}
	return rest >= search->bare;
}

static bool is_definition(struct data_search *search, const struct lp_walker *walker)
{
	const uint8_t *origin = search->kind == LP_NAME_VARIABLE ? lp_walker_origin(walker) : NULL;

	if (!origin || !LP_CONTAINS(&search->declarations, origin)) {
		const char *name = lp_walker_value(walker, DW_AT_name).string;

		if (!name || !search->bare || strcmp(name, search->bare) != 0 || !is_in_scope(search, walker->depth))
			return false;
	}
	if (search->kind != LP_NAME_VARIABLE)
		return !walker->shape->is_declaration;
	LP_PUSH(&search->declarations, walker->entry);
	return walker->shape->has_value;
}

static bool search_unit(struct data_search *search, struct lp_unit *unit, Dwarf_Die *ret)
{
	LP_SCOPED(lp_walker) walker = lp_walker_start(unit);
	unsigned int hidden_below = UINT32_MAX;

	while (lp_walker_next(&walker)) {
		unsigned int tag = walker.shape->tag;

		if (walker.depth > hidden_below)
			continue;
		hidden_below = UINT32_MAX;
		if (is_of_kind(search->kind, tag) && is_definition(search, &walker)) {
			*ret = lp_walker_die(&walker);
			return true;
		}
		if (tag == DW_TAG_namespace ||
		    (lp_is_tagged_type(tag) && unit->root.habits.language != LP_LANGUAGE_C) ||
		    (tag == DW_TAG_enumeration_type && search->kind == LP_NAME_ENUMERATOR)) {
			while (search->scopes.count <= walker.depth)
				LP_PUSH(&search->scopes, NULL);
			search->scopes.items[walker.depth] = lp_walker_value(&walker, DW_AT_name).string;
		} else {
			hidden_below = walker.depth;
			lp_walker_skip_children(&walker);
		}
	}
	return false;
}

static const char *last_component(const char *name)
{
	const char *last = name;

	for (const char *at = name; *at && *at != '<'; at++)
		if (*at == ':')
			last = at + 1;
	return last;
}

/* By the name, or else from the declaration that the search starts with. */
static bool find(struct lp_index *index, struct data_search *search, const void *key, size_t key_size, Dwarf_Die *ret)
{
	bool is_new;
	Dwarf_Die *answer = lp_map_insert(&index->data_by_name, key, key_size, &is_new);
	LP_SCOPED_FREE char *stem = search->bare ? lp_strndup(search->bare, lp_bare_name_length(search->bare)) : NULL;
	LP_SCOPED_FREE struct lp_units units = { 0 };

	if (is_new && stem)
		lp_index_units_mentioning(index, stem, &units);
	/* After link-time optimisation a variable's location is in a unit that does not have its name. */
	if (is_new && !LP_ANY(unit, &units, search_unit(search, *unit, answer)) && search->declarations.count)
		LP_EACH(unit, lp_index_units(index))
			if (search_unit(search, *unit, answer))
				break;
	LP_RELEASE(&search->declarations);
	LP_RELEASE(&search->scopes);
	*ret = *answer;
	return answer->addr;
}

bool lp_index_find(struct lp_index *index, enum lp_name_kind kind, const char *name, Dwarf_Die *ret)
{
	LP_SCOPED_FREE char *key = lp_format("%d %s", kind, name);

	return find(index, &(struct data_search){ kind, name, .bare = last_component(name) }, key, strlen(key), ret);
}

bool lp_index_find_definition(struct lp_index *index, Dwarf_Die *variable, Dwarf_Die *ret)
{
	struct data_search search = { .kind = LP_NAME_VARIABLE };

	LP_PUSH(&search.declarations, variable->addr);
	return find(index, &search, &variable->addr, sizeof(variable->addr), ret);
}
