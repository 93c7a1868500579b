/* What to try when a point cannot be resolved. */
#include "internal/base/string.h"
#include "internal/dwarf/symbols.h"
#include "resolver.h"

enum { MAX_SUGGESTIONS = 4 };

struct suggestion {
	const char *name;
	size_t distance;
};

static int by_distance(const void *a, const void *b)
{
	const struct suggestion *first = a, *second = b;

	return LP_COMPARE(first->distance, second->distance) ?: strcmp(first->name, second->name);
}

struct lp_error *lp_hint_similar(struct lp_error *err, const char *wanted, const struct lp_strings *names)
{
	LP_SCOPED_FREE LP_VECTOR(struct suggestion) near = { 0 };
	LP_SCOPED(lp_text) text = { 0 };
	size_t length = strlen(wanted), limit = LP_MIN(1 + length / 4, 3u), shown = 0;

	LP_EACH(name, names) {
		size_t name_length = strlen(*name), distance = lp_edit_distance(wanted, *name, limit);

		if (distance <= limit)
			LP_PUSH(&near, { *name, distance });
		else if (length > 3 && !lp_starts_with(*name, "_Z") && strstr(*name, wanted))
			LP_PUSH(&near, { *name, limit + name_length });
	}
	LP_SORT(&near, by_distance);
	LP_EACH(suggestion, &near)
		if (shown < MAX_SUGGESTIONS && (!shown || by_distance(suggestion, suggestion - 1) != 0))
			lp_text_printf(&text, "%s%s", shown++ ? ", " : "", suggestion->name);
	return shown ? lp_error_hint(err, "similar names: %s", lp_text_string(&text)) : err;
}

void lp_name_line(const struct lp_point *point, const struct lp_source_range *range, unsigned int line,
		  struct lp_text *out)
{
	lp_text_add(out, out->size ? ", " : "");
	if (range->function)
		lp_text_printf(out, "%s:%u", point->function, line - range->first_line);
	else
		lp_text_printf(out, "%s:%u", point->file ?: point->function, line);
}

struct lp_error *lp_missing_debug(struct lp_resolver *resolver)
{
	Dwarf *dwarf;
	struct lp_error *err = lp_binary_dwarf(resolver->binary, &dwarf);

	return err ? lp_binary_hint_debug_package(resolver->binary, err) : lp_index_missing_units(resolver->index);
}
