/* Specs as the user gave them, each with its target, and the targets that were opened for them. */
#pragma once

#include "internal/base/map.h"
#include "internal/probe/target.h"

/* Its strings are borrowed. */
struct lp_spec_request {
	const char *text;
	bool has_target; /* if not, the command decides where to look */
	struct lp_target_request target;
};

struct lp_spec_requests {
	LP_ITEMS(struct lp_spec_request);
};

/* Opens each distinct target once, unless its file changes, so that specs share its indexes. A zeroed one is empty. */
struct lp_targets {
	struct lp_map by_request;
	LP_VECTOR(struct lp_target *) outdated; /* their files changed, but plans may still borrow from them */
};

/* The set owns *ret. */
struct lp_error *lp_targets_open(struct lp_targets *targets, const struct lp_target_request *request,
				 struct lp_target **ret);
void lp_targets_release(struct lp_targets *targets);
LP_DEFINE_SCOPED_VALUE(lp_targets)
