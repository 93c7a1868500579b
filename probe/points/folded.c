/* A point in a function that shares its code with another would get the hits of both. */
#include "resolver.h"

#include "internal/dwarf/folded.h"
#include "internal/dwarf/symbols.h"

/* Appends a function's name without its template arguments. False if it has none. */
static bool add_template_name(const char *symbol, struct lp_text *out)
{
	LP_SCOPED_FREE char *name = lp_demangle(symbol, false);
	bool has_arguments = false;
	size_t depth = 0;

	for (const char *at = name ?: symbol; *at; at++) {
		bool opens = *at == '<' &&
			     (depth || (out->size && at[-1] != ':' && !strstr(lp_text_string(out), "operator")));

		if (!opens && !depth)
			lp_text_char(out, *at);
		has_arguments |= opens;
		depth += opens - (depth && *at == '>');
	}
	return has_arguments;
}

/* Whether two names differ only in their template arguments, and so have the same source. */
static bool are_of_one_template(const char *first_symbol, const char *second_symbol)
{
	LP_SCOPED(lp_text) first = { 0 }, second = { 0 };

	return add_template_name(first_symbol, &first) && add_template_name(second_symbol, &second) &&
	       !strcmp(lp_text_string(&first), lp_text_string(&second));
}

static struct lp_error *refusal(const struct lp_point *point, const struct lp_body *body, const char *first,
				const char *second, const char *flags)
{
	return lp_error_hint(
		lp_error_at(
			LP_REFUSED, point->column,
			"%s and %s have identical code and were folded into one, so their hits cannot be told apart",
			first, second),
		"probe the lines that call it, or 0x%llx for all that comes there; or build %s",
		(unsigned long long)body->entry, flags);
}

struct lp_error *lp_check_folding(struct lp_resolver *resolver, const struct lp_body *body)
{
	const struct lp_point *point = resolver->point;

	if (!point->function && !point->file)
		return NULL;

	struct lp_folded_functions folded = lp_index_folded_at(resolver->index, body);
	const char *merged = folded.count ? NULL : lp_name_merged_into(resolver, body);

	if (!folded.count)
		return merged ? refusal(point, body, lp_routine_name(body->routine), merged,
					"with -Z merge-functions=disabled, or unoptimised")
			      : NULL;

	LP_SCOPED(lp_spelling) name = lp_spelling_of(point->function ?: "", point->function_glob);
	bool is_named = false, are_all_named = true;
	const struct lp_folded_function *other = NULL;

	LP_EACH(function, &folded) {
		bool matches = point->function && lp_spelling_matches_symbol(&name, function->symbol);

		is_named |= matches;
		are_all_named &= matches;
		if (strcmp(function->name, folded.items->name) != 0 &&
		    !are_of_one_template(folded.items->symbol, function->symbol))
			other = other ?: function;
	}
	if (!other && (are_all_named || !is_named))
		return NULL;
	return refusal(point, body, folded.items->name, (other ?: &folded.items[1])->name,
		       "without --icf and with -fno-ipa-icf");
}
