/* Telling a type's name from an expression, by its spelling alone. */
#pragma once

#include "internal/base/memory.h"

struct lp_type_spelling {
	size_t length;	 /* with the blanks around it; 0 if no type could start here */
	bool is_certain; /* it cannot be an expression, or by convention is none: size_t */
};

struct lp_type_spelling lp_type_spelling_at(const char *text);
