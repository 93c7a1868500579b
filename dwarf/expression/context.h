/* The values that belong to a hit's thread and call, rather than to a variable. */
#pragma once

#include "internal/dwarf/scope.h"

/* context.c. $duration, $pid, $tid, $goid, $caller and $within(). */
struct lp_error *lp_evaluate_context(const struct lp_scope *scope, const struct lp_expression *expression,
				     struct lp_object *ret);

/* Whether $caller equals a string, or matches it as a glob. */
struct lp_error *lp_match_caller(const struct lp_scope *scope, const struct lp_expression *string, bool is_glob,
				 const struct lp_term **ret);

/* libc.c. False where there is no C library. */
bool lp_scope_find_errno(const struct lp_scope *scope, struct lp_object *ret);
