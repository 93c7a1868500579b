/* The part of a site's condition that comes from its function's landings. */
#pragma once

#include "internal/dwarf/scope.h"

/* The condition, which may be NULL, and that the call does not return to one of the site's landings. */
const struct lp_term *lp_unless_landing(const struct lp_scope *scope, const struct lp_arch *arch,
					const struct lp_term *condition);
