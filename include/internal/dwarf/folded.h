/* Functions that the compiler or the linker folded into one, because their code is the same. */
#pragma once

#include "internal/dwarf/routines.h"

struct lp_folded_function {
	const char *symbol;
	const char *name; /* as the source spells it, with its parameters in C++ */
};

/* Whether functions that left no trace may have been folded into a body too. */
enum lp_sharing { LP_SHARING_NOT_ASKED, LP_SHARING_POSSIBLE, LP_SHARING_UNLIKELY };

struct lp_folded_functions {
	const struct lp_folded_function *items;
	size_t count;
	enum lp_sharing sharing;
};

/* The different functions whose calls come to the body: none, or two and more. Aliases and clones are one function. */
struct lp_folded_functions lp_index_folded_at(struct lp_index *index, const struct lp_body *body);

/* The body that took over from a function which has neither code nor a symbol left; or NULL. */
const struct lp_body *lp_index_folded_into(struct lp_index *index, struct lp_routine *function);

/* Appends the definitions of those instances of the body's template that have no other code, its own among them. */
void lp_index_find_folded_instances(struct lp_index *index, const struct lp_body *body, struct lp_routines *instances);

/* Where the answer is kept, for whoever works it out. */
enum lp_sharing *lp_index_sharing(struct lp_index *index, const struct lp_body *body);
