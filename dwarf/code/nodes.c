/* Finding an instruction in a graph. */
#include "private.h"

const struct lp_node *lp_graph_around(const struct lp_graph *graph, uint64_t link_address)
{
	size_t begun = LP_COUNT_BEGUN(graph, link_address);
	const struct lp_node *node = begun ? &graph->items[begun - 1] : NULL;

	return node && link_address - node->instruction.address < node->instruction.size ? node : NULL;
}

const struct lp_node *lp_graph_at(const struct lp_graph *graph, uint64_t link_address)
{
	const struct lp_node *node = lp_graph_around(graph, link_address);

	return node && node->instruction.address == link_address ? node : NULL;
}

uint64_t lp_first_undecoded(const struct lp_graph *graph, const struct lp_body *body)
{
	LP_EACH(extent, &body->extents)
		if (extent->from < extent->to && !lp_graph_around(graph, extent->to - 1)) {
			uint64_t address = extent->from;

			for (const struct lp_node *node; (node = lp_graph_around(graph, address));)
				address = node->instruction.address + node->instruction.size;
			return address;
		}

	/* Of assembly that gives no size, only the first instruction is known. */
	const struct lp_instruction *first = graph->count == 1 && !body->routine ? &graph->items->instruction : NULL;

	return first && (first->flow == LP_FLOW_NEXT || first->flow == LP_FLOW_BRANCH) ? first->address + first->size
										       : 0;
}

const struct lp_node *lp_node_after(const struct lp_graph *graph, const struct lp_node *node)
{
	const struct lp_instruction *own = &node->instruction;
	bool goes_on = own->flow == LP_FLOW_NEXT || own->flow == LP_FLOW_CALL || own->flow == LP_FLOW_BRANCH;

	return goes_on && node + 1 < graph->items + graph->count &&
			       node[1].instruction.address == own->address + own->size
		       ? node + 1
		       : NULL;
}

bool lp_is_fallen_into(const struct lp_graph *graph, const struct lp_node *node)
{
	while (node > graph->items && node[-1].instruction.is_inert && !node[-1].is_jumped_to &&
	       node - 1 != graph->entry)
		node--;
	return node > graph->items &&
	       (node[-1].instruction.flow == LP_FLOW_NEXT || node[-1].instruction.flow == LP_FLOW_BRANCH);
}
