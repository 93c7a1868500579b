/* Looks for a metric's members and enumerators in the recipes, since a misspelt one could pass an expectation. */
#include "checks.h"

#include "statement.h"

#include "internal/dwarf/recipe.h"

enum { MAX_OFFERED = 12 };

/* Over all the sites, whose types may differ, and some of which have no value and so no type. */
struct findings {
	const struct lp_recipe *lacking; /* a struct that lacks its part of the path */
	const char *missing;		 /* the path from that part on */
	const struct lp_recipe *enumeration;
	bool may_have_member, has_enumerator;
};

static const struct lp_recipe *member_named(const struct lp_recipe *whole, const char *name, size_t length)
{
	for (size_t i = 0; i < whole->count; i++)
		if (whole->items[i].name && strncmp(whole->items[i].name, name, length) == 0 &&
		    !whole->items[i].name[length])
			return &whole->items[i];
	return NULL;
}

/* NULL where this site cannot give it. */
static const struct lp_recipe *follow(const struct lp_recipe *whole, const char *path, struct findings *found)
{
	size_t length = strcspn(path, ".");
	const struct lp_recipe *member = member_named(whole, path, length);

	if (member && path[length])
		return member->kind == LP_VALUE_STRUCT ? follow(member, path + length + 1, found) : NULL;
	found->may_have_member |= member || whole->is_cut;
	if (!member) {
		found->lacking = whole;
		found->missing = path;
	}
	return member;
}

static void look_at_site(const struct lp_recipe *fields, const struct lp_metric *metric, struct findings *found)
{
	const struct lp_recipe *recipe = follow(fields, metric->field, found);

	if (!recipe || recipe->kind != LP_VALUE_ENUM || !metric->constant || metric->constant->kind != LP_FORMULA_TEXT)
		return;
	found->enumeration = recipe;
	for (size_t i = 0; i < recipe->enumerator_count; i++)
		found->has_enumerator |= strcmp(recipe->enumerators[i].name, metric->constant->text) == 0;
}

/* Adds the names of a struct's members, or of an enum's enumerators. */
static struct lp_error *offer_names(struct lp_error *err, const struct lp_recipe *recipe)
{
	bool is_enum = recipe->kind == LP_VALUE_ENUM;
	size_t count = is_enum ? recipe->enumerator_count : recipe->count;
	LP_SCOPED(lp_text) names = { 0 };

	for (size_t i = 0; i < LP_MIN(count, (size_t)MAX_OFFERED); i++)
		lp_text_printf(&names, "%s%s", i ? ", " : "",
			       is_enum ? recipe->enumerators[i].name : recipe->items[i].name);
	return count ? lp_error_hint(err, "it has %s%s", lp_text_string(&names), count > MAX_OFFERED ? ", ..." : "")
		     : err;
}

struct lp_error *lp_metric_check_type(struct lp_metric *metric, const struct lp_plan *plan,
				      struct lp_file_place field_place)
{
	struct findings found = { 0 };

	LP_EACH(event, &plan->catalog.events)
		for (size_t i = 0; !(*event)->is_helper && i < (*event)->site_count; i++)
			look_at_site(&(*event)->sites[i].recipes->fields, metric, &found);
	metric->is_of_enum = found.enumeration;
	if (found.enumeration && !found.has_enumerator)
		return offer_names(lp_syntax_error(metric->constant->place, "%s is never '%s'", metric->field,
						   metric->constant->text),
				   found.enumeration);
	if (!found.lacking || found.may_have_member || found.missing == metric->field)
		return NULL;
	int before = (int)(found.missing - metric->field);

	field_place.at += before;
	return offer_names(lp_syntax_error(field_place, "%.*s has no member '%.*s'", before - 1, metric->field,
					   (int)strcspn(found.missing, "."), found.missing),
			   found.lacking);
}
