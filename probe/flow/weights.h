/*
 * A made-up run of a function, in which each path is taken a random number of times. Two sums of edges that agree in
 * it agree in every run, but for a chance of about one in 2^64. Paths that can only end in a panic, an abort or an
 * exception are not taken.
 */
#pragma once

#include "../points/resolver.h"

struct lp_weights {
	const struct lp_blocks *blocks;
	uint64_t **of_edges; /* for each block: from each of its predecessors, and last from outside */
};

/* For a function that is called that many times. The resolver keeps them. */
const struct lp_weights *lp_weights_of(struct lp_resolver *resolver, const struct lp_body *body, uint64_t calls);

uint64_t lp_block_weight(const struct lp_weights *weights, const struct lp_block *block);
uint64_t lp_start_weight(const struct lp_weights *weights, const struct lp_start *start);
