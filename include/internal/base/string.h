/* Small questions about terminated strings, and words. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Those of a C identifier, for strspn(). */
#define LP_NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789"

static inline bool lp_starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline bool lp_ends_with(const char *text, const char *suffix)
{
	return strlen(text) >= strlen(suffix) && strcmp(text + strlen(text) - strlen(suffix), suffix) == 0;
}

/* Blanks part the globs, and each starts with a * or a plain character. The name may be NULL. */
bool lp_is_listed(const char *name, const char *globs);

/* The ending of a noun that follows this count. */
static inline const char *lp_plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Whether the whole text is the decimal digits of a number in that range. */
bool lp_parse_unsigned(const char *text, uint64_t least, uint64_t most, uint64_t *ret);

/* The edits that turn one name into the other, whatever the case; more than the limit if there are many. */
size_t lp_edit_distance(const char *a, const char *b, size_t limit);
