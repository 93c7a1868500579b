/* How operators are spelled, and how tightly they bind. */
#pragma once

#include "internal/dwarf/expression.h"

/* The longest binary operator that the text starts with. */
bool lp_binary_operator_at(const char *text, enum lp_operator *ret);

/* Higher binds tighter; 0 for a unary operator. */
unsigned int lp_operator_precedence(enum lp_operator op);
