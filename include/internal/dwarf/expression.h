/* The source-language expressions of arguments and conditions, parsed. */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/error.h"

struct lp_expression;

/*
 * Both parse text from *position on, and leave it after what they took; error columns count from the start of text.
 * An argument ends at the first character that cannot continue it. A condition takes the rest of the text.
 */
struct lp_error *lp_parse_argument(const char *text, size_t *position, struct lp_arena *arena,
				   const struct lp_expression **ret);
struct lp_error *lp_parse_condition(const char *text, size_t *position, struct lp_arena *arena,
				    const struct lp_expression **ret);
