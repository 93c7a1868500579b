/* Finding an instruction in a graph. */
#include "private.h"

static int address_to_node(const void *key, const void *item)
{
	const struct lp_instruction *instruction = &((const struct lp_node *)item)->instruction;
	uint64_t address = *(const uint64_t *)key;

	return address < instruction->address ? -1 : address - instruction->address >= instruction->size;
}

const struct lp_node *lp_graph_around(const struct lp_graph *graph, uint64_t link_address)
{
	return graph->count ? bsearch(&link_address, graph->items, graph->count, sizeof(*graph->items), address_to_node)
			    : NULL;
}

const struct lp_node *lp_graph_at(const struct lp_graph *graph, uint64_t link_address)
{
	const struct lp_node *node = lp_graph_around(graph, link_address);

	return node && node->instruction.address == link_address ? node : NULL;
}

bool lp_is_fallen_into(const struct lp_graph *graph, const struct lp_node *node)
{
	while (node > graph->items && node[-1].instruction.is_inert && !node[-1].is_jumped_to &&
	       node - 1 != graph->entry)
		node--;
	return node > graph->items &&
	       (node[-1].instruction.flow == LP_FLOW_NEXT || node[-1].instruction.flow == LP_FLOW_BRANCH);
}
