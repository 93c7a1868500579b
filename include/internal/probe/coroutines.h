/* A Rust async fn or a C++ coroutine as one call, from its first poll to its completion. */
#pragma once

#include "internal/dwarf/scope.h"
#include "internal/probe/resolve.h"

bool lp_is_coroutine(struct lp_target *target, const struct lp_point *point);

/* For an entry, the places where one may start; for a return, those where it may complete. */
struct lp_error *lp_resolve_coroutine(struct lp_target *target, const struct lp_point *point,
				      const struct lp_resolve_options *options, struct lp_sites *sites);

struct lp_coroutine_terms {
	const struct lp_term *address;	 /* of its state, which does not move once it has started */
	const struct lp_term *condition; /* for it to start or complete at this hit; or NULL */
};

struct lp_error *lp_coroutine_at(struct lp_target *target, const struct lp_scope *scope, bool completes,
				 struct lp_coroutine_terms *ret);
