/* Finding an instruction of the same block that can take a probe in place of a given one. */
#include "internal/dwarf/stretches.h"

enum { MAX_MOVE = 16 /* instructions */ };

/* NULL at the edge of its block. */
static const struct lp_node *neighbour(const struct lp_graph *graph, const struct lp_node *node, bool is_forward)
{
	if (is_forward ? node + 1 == graph->items + graph->count : node == graph->items)
		return NULL;

	const struct lp_node *first = is_forward ? node : node - 1;

	if (first->instruction.flow != LP_FLOW_NEXT || first[1].is_jumped_to || first + 1 == graph->entry)
		return NULL;
	return is_forward ? node + 1 : node - 1;
}

static bool may_cross(const struct lp_instruction *instruction, enum lp_freedom freedom)
{
	return instruction->is_inert || (freedom == LP_ACROSS_UNSEEN && instruction->is_vector_only) ||
	       freedom == LP_ACROSS_ALL;
}

const struct lp_node *lp_find_stand_in(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node,
				       bool is_forward, enum lp_freedom freedom)
{
	const struct lp_node *next;

	for (size_t i = 0; node && i < MAX_MOVE && (next = neighbour(graph, node, is_forward)); i++, node = next) {
		if (!may_cross(is_forward ? &node->instruction : &next->instruction, freedom))
			break;
		if (!lp_code_refusal(code, &next->instruction) &&
		    (freedom != LP_ACROSS_INERT || next->instruction.is_emulated))
			return next;
	}
	return NULL;
}

const struct lp_node *lp_find_either_way(struct lp_code *code, const struct lp_graph *graph, const struct lp_node *node,
					 enum lp_freedom freedom)
{
	/* Backwards first: an instruction such as a system call may not come back. */
	return lp_find_stand_in(code, graph, node, false, freedom)
		       ?: lp_find_stand_in(code, graph, node, true, freedom);
}

const struct lp_node *lp_unseen_way_to_join(const struct lp_graph *graph, const struct lp_node *node)
{
	while (may_cross(&node->instruction, LP_ACROSS_UNSEEN) && neighbour(graph, node, true))
		node++;
	return may_cross(&node->instruction, LP_ACROSS_UNSEEN) && node->successors.count == 1 &&
			       node + 1 != graph->entry
		       ? node
		       : NULL;
}

const struct lp_node *lp_counting_stand_in(struct lp_code *code, const struct lp_graph *graph,
					   const struct lp_node *node)
{
	return lp_code_refusal(code, &node->instruction) ? lp_find_either_way(code, graph, node, LP_ACROSS_ALL) : node;
}
