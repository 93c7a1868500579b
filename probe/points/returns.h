/* What the ways of catching a return share. */
#pragma once

#include "resolver.h"

/* What can be told about a whole binary, for the trampoline's sake. */
struct lp_stack_habits {
	bool is_go;
	bool may_unwind;	   /* exceptions or context switches may cross its frames */
	bool imports_only_runtime; /* of C and C++, and no thread is cancelled or switched away in it */
};

struct lp_stack_habits lp_stack_habits_of(struct lp_binary *binary);

enum lp_trampoline_fit {
	LP_TRAMPOLINE_UNFIT,
	LP_TRAMPOLINE_FITS,
	LP_TRAMPOLINE_FITS_UNLESS_DEEP, /* it does no harm, but recursion cannot be ruled out */
};

/* trampoline.c. At the body's entry; or, unless that is NULL, at a jump by which a call of it goes on. */
enum lp_trampoline_fit lp_trampoline_fit(struct lp_resolver *resolver, struct lp_stack_habits habits,
					 const struct lp_body *body, const struct lp_instruction *tail_call);

const char *lp_import_called_by(struct lp_binary *binary, const struct lp_instruction *instruction); /* or NULL */

/* landings.c. The target's own function that the loader binds a name to; NULL if it is another file's, or unclear. */
const struct lp_body *lp_body_bound_to(struct lp_resolver *resolver, const char *import);

/* Adds sites after the direct calls of a function. They are like `exit`, but for their kind and their address. */
struct lp_landings lp_add_landings(struct lp_resolver *resolver, const struct lp_body *body, struct lp_site exit);
