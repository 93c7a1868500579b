/* The two steps that make a site of a place, in its own block. */
#pragma once

#include "../points/resolver.h"

struct lp_candidate {
	struct lp_site site;
	struct lp_error *refusal;
	const struct lp_node *stuck; /* its instruction, if that had better have no probe and none nearby can */
};

struct lp_candidate lp_try_place(struct lp_resolver *resolver, const struct lp_place *place, uint64_t instruction);

/* NULL if it is refused. The resolver takes the refusal. */
struct lp_site *lp_accept_candidate(struct lp_resolver *resolver, const struct lp_place *place,
				    struct lp_candidate candidate);
