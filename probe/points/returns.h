/* What the ways of catching a return share. */
#pragma once

#include "resolver.h"

/* What can be told about a whole binary, for the trampoline's sake. */
struct lp_stack_habits {
	bool is_go;
	bool may_unwind; /* exceptions or context switches may cross its frames */
};

struct lp_stack_habits lp_stack_habits_of(struct lp_binary *binary);

enum lp_trampoline_fit {
	LP_TRAMPOLINE_UNFIT,
	LP_TRAMPOLINE_FITS,
	LP_TRAMPOLINE_FITS_UNLESS_DEEP, /* it does no harm, but recursion cannot be ruled out */
};

enum lp_trampoline_fit lp_trampoline_fit(struct lp_resolver *resolver, struct lp_stack_habits habits,
					 const struct lp_body *body, bool has_tail_calls);
