/* What to try instead of a variable, a member or a register that does not exist. */
#include "variables.h"

#include "internal/base/string.h"

enum { MAX_SHOWN = 16 };

struct lp_error *lp_hint_names(struct lp_error *err, const char *name, const char *what,
			       const struct lp_strings *candidates)
{
	LP_SCOPED(lp_text) all = { 0 };
	const char *nearest = NULL;
	size_t least = strlen(name) / 3 + 2;

	for (size_t i = 0; i < candidates->count; i++) {
		size_t distance = lp_edit_distance(name, candidates->items[i], least);

		if (distance < least && distance < strlen(name)) {
			least = distance;
			nearest = candidates->items[i];
		}
		if (i <= MAX_SHOWN)
			lp_text_printf(&all, "%s%s", i ? ", " : "", i < MAX_SHOWN ? candidates->items[i] : "...");
	}
	if (nearest)
		err = lp_error_hint(err, "did you mean '%s'?", nearest);
	return candidates->count ? lp_error_hint(err, "%s: %s", what, lp_text_string(&all)) : err;
}

static bool describes_data(Dwarf_Die *parent, unsigned int depth)
{
	enum { DEEPEST = 8 };

	LP_EACH_CHILD(child, parent) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_imported_unit || tag == DW_TAG_base_type || dwarf_hasattr(&child, DW_AT_type) ||
		    (depth < DEEPEST && describes_data(&child, depth + 1)))
			return true;
	}
	return false;
}

struct lp_error *lp_site_check_has_variables(const struct lp_site *site, size_t column)
{
	Dwarf_Die scope = site->scope_count ? site->scopes[site->scope_count - 1] : (Dwarf_Die){ 0 }, unit;

	if (!scope.addr)
		return NULL;
	scope = lp_die_origin(&scope);
	if (!dwarf_diecu(&scope, &unit, NULL, NULL) || describes_data(&unit, 0))
		return NULL;
	return lp_error_hint(lp_error_at(LP_NO_DEBUG, column, "the debug information here has lines but no variables"),
			     "%s, or name a register",
			     site->habits.language == LP_LANGUAGE_GO ? "link it without -s and -w"
								     : "build it with -g rather than -g1");
}
