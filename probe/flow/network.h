/* Junctions and edges in which as much flows into each junction as out of it. */
#pragma once

#include "internal/dwarf/syntax.h"

struct lp_flow_edge {
	uint32_t from, to;
	uint64_t amount; /* modulo 2^64 */
	bool is_derived;
};

struct lp_network {
	LP_ITEMS(struct lp_flow_edge);
	uint32_t junction_count;
	struct lp_junction *junctions;
};

/*
 * Picks as many edges as follow from the others, the earliest that it can, and works out their amounts. The rest keep
 * theirs. An edge follows only from later ones.
 */
void lp_network_balance(struct lp_network *network);

/* 1 or -1 if the amount of `given` is added to or taken from that of `derived`; otherwise 0. */
int lp_network_share(const struct lp_network *network, const struct lp_flow_edge *derived,
		     const struct lp_flow_edge *given);

void lp_network_release(struct lp_network *network);
LP_DEFINE_SCOPED_VALUE(lp_network)
