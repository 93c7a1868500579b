/* How alike two names are, whether a list has one, and numbers in text. */
#include "internal/base/string.h"
#include "internal/base/memory.h"

#include <ctype.h>
#include <fnmatch.h>

enum { MAX_NAME = 128 };

size_t lp_edit_distance(const char *a, const char *b, size_t limit)
{
	size_t row[MAX_NAME + 1], a_length = strlen(a), b_length = strlen(b);

	if (b_length > MAX_NAME || LP_MAX(a_length, b_length) - LP_MIN(a_length, b_length) > limit)
		return limit + 1;
	for (size_t j = 0; j <= b_length; j++)
		row[j] = j;
	for (size_t i = 0; i < a_length; i++) {
		size_t diagonal = row[0]++, least = row[0];

		for (size_t j = 1; j <= b_length; j++) {
			size_t changed = diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j - 1]));

			diagonal = row[j];
			row[j] = LP_MIN(changed, LP_MIN(row[j], row[j - 1]) + 1);
			least = LP_MIN(least, row[j]);
		}
		if (least > limit)
			return limit + 1;
	}
	return row[b_length];
}

bool lp_is_listed(const char *name, const char *globs)
{
	for (const char *end; name && *globs; globs = end + !!*end) {
		end = strchrnul(globs, ' ');

		LP_SCOPED_FREE char *glob = *globs == *name || *globs == '*' ? lp_strndup(globs, end - globs) : NULL;

		if (glob && fnmatch(glob, name, 0) == 0)
			return true;
	}
	return false;
}

bool lp_parse_unsigned(const char *text, uint64_t least, uint64_t most, uint64_t *ret)
{
	char *end;

	*ret = strtoull(text, &end, 10);
	return isdigit((unsigned char)*text) && !*end && *ret >= least && *ret <= most;
}
