#include "routes.h"

enum { MAX_COST = 250 };

void lp_routes_start(struct lp_routes *routes, const struct lp_syntax *syntax, const uint8_t *costs)
{
	*routes = (struct lp_routes){ syntax, costs, .ends = lp_alloc(syntax->junction_count, sizeof(*routes->ends)) };
	for (uint32_t i = 0; i < syntax->junction_count; i++)
		routes->ends[i].cost = LP_NO_ROUTE;
}

void lp_routes_release(struct lp_routes *routes)
{
	LP_RELEASE(&routes->reached);
	free(routes->ends);
}

/* A junction is visited again whenever a cheaper way to it turns up. */
uint32_t lp_find_route(struct lp_routes *routes, uint32_t origin, uint32_t goal)
{
	LP_EACH(junction, &routes->reached)
		routes->ends[*junction] = (struct lp_route_end){ LP_NO_ROUTE, NULL };
	routes->reached.count = 0;
	routes->ends[*LP_PUSH(&routes->reached, origin)] = (struct lp_route_end){ 0 };
	for (size_t next = 0; next < routes->reached.count; next++) {
		uint32_t at = routes->reached.items[next];
		struct lp_flow_steps steps = lp_steps_from(routes->syntax, at);

		LP_EACH(step, &steps) {
			uint32_t cost = routes->ends[at].cost +
					(step->statement ? routes->costs[step->statement - routes->syntax->items] : 0);

			if (cost < routes->ends[step->to].cost && cost < routes->ends[goal].cost && cost <= MAX_COST)
				routes->ends[*LP_PUSH(&routes->reached, step->to)] =
					(struct lp_route_end){ cost, step };
		}
	}
	return routes->ends[goal].cost;
}
