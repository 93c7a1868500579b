/* The macros that -g3 describes. */
#pragma once

#include "internal/dwarf/scope.h"

/* The text with those of the site's line expanded, or NULL if it uses none. */
const char *lp_expand_macros(const struct lp_scope *scope, const char *text);
