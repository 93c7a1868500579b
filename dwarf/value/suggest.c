/* What to try instead of a variable, a member or a register that does not exist. */
#include "variables.h"

#include <ctype.h>

enum { MAX_SHOWN = 16, MAX_COMPARED = 64 };

/* The number of characters to insert, delete or replace; case does not count. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t row[MAX_COMPARED + 1], b_length = strnlen(b, MAX_COMPARED);

	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; a[i] && i < MAX_COMPARED; i++) {
		size_t diagonal = row[0]++;

		for (size_t j = 0; j < b_length; j++) {
			size_t replaced = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));

			diagonal = row[j + 1];
			row[j + 1] = LP_MIN(replaced, LP_MIN(row[j], diagonal) + 1);
		}
	}
	return row[b_length];
}

struct lp_error *lp_hint_names(struct lp_error *err, const char *name, const char *what,
			       const struct lp_strings *candidates)
{
	LP_SCOPED(lp_text) all = { 0 };
	const char *nearest = NULL;
	size_t least = strlen(name) / 3 + 2;

	for (size_t i = 0; i < candidates->count; i++) {
		size_t distance = edit_distance(name, candidates->items[i]);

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
