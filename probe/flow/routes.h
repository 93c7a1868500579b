/* The ways through a function's source that pass the fewest statements. */
#pragma once

#include "internal/dwarf/syntax.h"

enum { LP_NO_ROUTE = UINT16_MAX };

struct lp_route_end {
	uint32_t cost;
	const struct lp_flow_step *last; /* NULL at the origin */
};

struct lp_routes {
	const struct lp_syntax *syntax;
	const uint8_t *costs;	   /* of passing each statement */
	struct lp_route_end *ends; /* for each junction, from the last origin */
	LP_VECTOR(uint32_t) reached;
};

void lp_routes_start(struct lp_routes *routes, const struct lp_syntax *syntax, const uint8_t *costs);
void lp_routes_release(struct lp_routes *routes);

/* Its cost, or LP_NO_ROUTE. Until the next search, the route can be followed back. */
uint32_t lp_find_route(struct lp_routes *routes, uint32_t origin, uint32_t goal);

/* NOLINTBEGIN(bugprone-macro-parentheses): step is a name being declared */
#define LP_EACH_STEP_BACK(step, routes, junction)                                   \
	for (const struct lp_flow_step *step = (routes)->ends[junction].last; step; \
	     step = (routes)->ends[step->from].last)
/* NOLINTEND(bugprone-macro-parentheses) */
