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
