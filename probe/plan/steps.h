/* The fields of the probes that `steps` places. */
#pragma once

#include "planner.h"

/* Adds the result, what pointers lead to and the verdict, and withholds what is not declared yet. */
struct lp_error *lp_amend_step_fields(const struct lp_planner *planner, const struct lp_scope *scope,
				      const struct lp_spec *spec, struct lp_fields *fields);
