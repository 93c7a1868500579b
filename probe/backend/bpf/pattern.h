/* Strings and globs as automata, so that one small loop matches any of them, a byte at a time and with no buffer. */
#pragma once

#include "internal/base/error.h"
#include "internal/base/vector.h"

/* The automaton stops in the first three. */
enum { LP_STATE_MISMATCH, LP_STATE_MATCH, LP_STATE_UNREADABLE, LP_FIRST_LIVE_STATE };

struct lp_state {
	uint16_t next[256]; /* by byte; a NUL is the string's end */
};

/* It may hold several patterns. A zeroed one is empty. */
struct lp_automaton {
	LP_ITEMS(struct lp_state);
};

/* A glob means what it does to fnmatch(). LP_LIMIT if it takes too many states. */
struct lp_error *lp_automaton_add(struct lp_automaton *automaton, const char *pattern, bool is_glob, uint32_t *start);
