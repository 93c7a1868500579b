/* Functions that the compiler or the linker folded into one, because their code is the same. */
#pragma once

#include "internal/dwarf/routines.h"

struct lp_folded_function {
	const char *symbol;
	const char *name; /* as the source spells it, with its parameters in C++ */
};

struct lp_folded_functions {
	const struct lp_folded_function *items;
	size_t count;
};

/* The different functions whose calls come to the body: none, or two and more. Aliases and clones are one function. */
struct lp_folded_functions lp_index_folded_at(struct lp_index *index, const struct lp_body *body);
