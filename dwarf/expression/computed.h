/* The forms of expressions that have a type or several operands besides their subject. */
#pragma once

#include "internal/dwarf/scope.h"

typedef struct lp_error *lp_evaluator(const struct lp_scope *scope, const struct lp_expression *expression,
				      struct lp_object *ret);

/* ?:, a slice, a cast, sizeof() or len(). The evaluator is for its operands. */
struct lp_error *lp_evaluate_computed(const struct lp_scope *scope, lp_evaluator *evaluate,
				      const struct lp_expression *expression, struct lp_object *ret);

/* A text that is known before any hit, as the one name of an enum, so that nothing is fetched for it. */
struct lp_object lp_object_of_text(struct lp_arena *arena, const char *text);
