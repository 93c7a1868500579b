/* The calls that a function makes, in every copy of it. */
#pragma once

#include "internal/probe/resolve.h"

struct lp_made_call {
	uint64_t link_address, return_address;
	bool is_own;	  /* rather than one of a function that was inlined into it */
	bool is_inlined;  /* the copy has no frame of its own */
	bool follows_own; /* the nearest call before it, in the same run of code, is its own too */
	bool comes_back;
};

struct lp_made_calls {
	LP_ITEMS(struct lp_made_call);
	struct lp_strings names; /* of the copies, as a site's frames have them; borrowed */
	bool has_own_frame;	 /* some copy is out of line */
};

/* The point names the function. */
struct lp_error *lp_resolve_made_calls(struct lp_target *target, const struct lp_point *point,
				       struct lp_made_calls *calls);

static inline void lp_made_calls_release(struct lp_made_calls *calls)
{
	LP_RELEASE(&calls->names);
	LP_RELEASE(calls);
}
LP_DEFINE_SCOPED_VALUE(lp_made_calls)
