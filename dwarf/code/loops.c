/* The loops of a function. */
#include "internal/dwarf/code.h"

enum side { AFTER = 1, BEFORE = 2, BARRIER = 4 };

static void mark_reachable(const struct lp_graph *graph, const struct lp_node *from, enum side side, uint8_t *sides)
{
	LP_SCOPED_FREE struct lp_node_numbers pending = { 0 };

	LP_PUSH(&pending, from - graph->items);
	while (pending.count) {
		const struct lp_node *node = &graph->items[pending.items[--pending.count]];

		LP_EACH(number, side == AFTER ? &node->successors : &node->predecessors)
			if (!(sides[*number] & (side | BARRIER))) {
				sides[*number] |= side;
				LP_PUSH(&pending, *number);
			}
	}
}

bool *lp_graph_loop_through(const struct lp_graph *graph, const struct lp_node *node,
			    const struct lp_node_numbers *barriers)
{
	LP_SCOPED_FREE uint8_t *sides = lp_alloc(graph->count, 1);
	bool *is_in_loop = lp_alloc(graph->count, sizeof(bool));

	LP_EACH(barrier, barriers)
		sides[*barrier] = BARRIER;
	mark_reachable(graph, node, AFTER, sides);
	if (sides[node - graph->items] & AFTER)
		mark_reachable(graph, node, BEFORE, sides);
	for (size_t i = 0; i < graph->count; i++)
		is_in_loop[i] = sides[i] == (AFTER | BEFORE);
	return is_in_loop;
}
