/* Points in functions that were folded into one. */
#pragma once

#include "resolver.h"

/* LP_REFUSED if the body is also that of a function which the point does not stand for. */
struct lp_error *lp_check_folding(struct lp_resolver *resolver, const struct lp_body *body);
