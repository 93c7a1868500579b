/* What the probes of `steps` need beyond those of any spec. */
#pragma once

#include "internal/probe/plan.h"

/*
 * The lines of the point's function, and the entries and lines of those that it calls by name, down to a depth. Their
 * order at one address is that in which they run.
 */
struct lp_error *lp_resolve_steps(struct lp_target *target, const struct lp_point *point, unsigned int depth,
				  const struct lp_resolve_options *options, struct lp_sites *sites);
