/* The constants of expressions. Each call starts at the constant's first character and leaves *position after it. */
#pragma once

#include "internal/dwarf/expression.h"

#include <ctype.h>

struct lp_error *lp_parse_number(const char *text, size_t *position, struct lp_expression *node);
struct lp_error *lp_parse_character(const char *text, size_t *position, struct lp_expression *node);
struct lp_error *lp_parse_string(const char *text, size_t *position, struct lp_arena *arena,
				 struct lp_expression *node);

/* C, C++, Rust and Go all allow letters beyond ASCII. */
static inline bool is_name_character(char character)
{
	return isalnum((unsigned char)character) || character == '_' || (unsigned char)character >= 0x80;
}
