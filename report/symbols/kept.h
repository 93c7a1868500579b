/* Symbols that a capture keeps in sections of its own, one for each dso, so that it needs no other file. */
#pragma once

#include "dso.h"

#define LP_SYMBOLS_SECTION "symbols"

/*
 * Numbers are LEB128. Strings and rows are written where they are first used and
 * referred to afterwards: 0 is none, 1 introduces a new one, and N + 2 is the Nth that was introduced.
 */
enum { LP_KEPT_VERSION = 1, LP_KEPT_NONE = 0, LP_KEPT_INTRODUCED = 1, LP_KEPT_FIRST_REFERENCE = 2 };

/* Notes which dso a section describes, in a map of struct lp_bytes by lp_dso_key(). Other sections are ignored. */
void lp_kept_index(const struct lp_capture_section *section, struct lp_map *index, const struct lp_notices *notices);

/* Takes the dso's lock. The result borrows from the bytes. */
void lp_kept_decode(struct lp_dso_state *dso, struct lp_bytes untrusted);

/*
 * Everything that has been asked about the dso, with lines whether or not they were. No resolver may be at work.
 * It returns the number of addresses; where there is nothing to keep, it writes nothing.
 */
size_t lp_kept_encode(struct lp_dso_state *dso, struct lp_text *out);
