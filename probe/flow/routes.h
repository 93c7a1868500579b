/* The ways through a function's source that pass the fewest statements. */
#pragma once

#include "syntax.h"

enum { LP_NO_ROUTE = UINT16_MAX };

struct lp_route_step {
	uint32_t from, to;
	const struct lp_source_statement *statement; /* NULL if it passes none */
};

struct lp_route_end {
	uint32_t cost;
	const struct lp_route_step *last; /* NULL at the origin */
};

struct lp_routes {
	const struct lp_syntax *syntax;
	const uint8_t *costs; /* of passing each statement */
	LP_VECTOR(struct lp_route_step) steps;
	uint32_t *first_steps;
	struct lp_route_end *ends; /* for each junction, from the last origin */
	LP_VECTOR(uint32_t) reached;
};

void lp_routes_start(struct lp_routes *routes, const struct lp_syntax *syntax, const uint8_t *costs);
void lp_routes_release(struct lp_routes *routes);

/* Its cost, or LP_NO_ROUTE. Until the next search, the route can be followed back. */
uint32_t lp_find_route(struct lp_routes *routes, uint32_t origin, uint32_t goal);

/* NOLINTBEGIN(bugprone-macro-parentheses): step is a name being declared */
#define LP_EACH_STEP_BACK(step, routes, junction)                                    \
	for (const struct lp_route_step *step = (routes)->ends[junction].last; step; \
	     step = (routes)->ends[step->from].last)
/* NOLINTEND(bugprone-macro-parentheses) */

struct lp_route_steps {
	const struct lp_route_step *items;
	size_t count;
};

static inline struct lp_route_steps lp_steps_from(const struct lp_routes *routes, uint32_t junction)
{
	const uint32_t *first = &routes->first_steps[junction];

	return (struct lp_route_steps){ routes->steps.items + first[0], first[1] - first[0] };
}
