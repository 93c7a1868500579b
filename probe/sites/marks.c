/* Optimising gcc marks where each statement starts. This finds the edges on which a mark is an execution. */
#include "landmarks.h"

/*
 * False if no execution starts at the mark. The statements of a macro all have its position, so a mark right after
 * another only continues the line.
 */
static bool find_edges(const struct lp_landmarks *marks, const struct lp_landmark *mark, struct lp_arena *arena,
		       struct lp_start *start)
{
	const struct lp_landmark *first = lp_landmark_at(marks, mark->node);
	const struct lp_block *block = mark->block;
	struct lp_block_list own = { LP_ARENA_ARRAY(arena, const struct lp_block *, block->predecessors.count + 1), 0 };
	bool is_always_passed = false;

	if (mark > first && lp_is_same_place(mark - 1, mark))
		return false;
	for (const struct lp_landmark *entered = first; entered <= mark; entered++) {
		struct lp_arcs arcs = lp_arcs_into(marks, entered);

		LP_EACH(arc, &arcs) {
			if (entered == mark && arc->from != mark && lp_is_same_place(arc->from, mark))
				return false;
			is_always_passed |= !arc->via && entered == first;
			if (arc->via && !LP_CONTAINS(&own, arc->via))
				own.items[own.count++] = arc->via;
		}
	}
	if (own.count < block->predecessors.count && !is_always_passed)
		start->edges = (struct lp_edge_set){ block, own };
	return is_always_passed || own.count;
}

void lp_find_marked_starts(struct lp_resolver *resolver, const struct lp_statements *marks, struct lp_starts *starts)
{
	const struct lp_landmarks *all = lp_landmarks_of(resolver, marks->items, true);
	enum lp_doubt doubt = resolver->doubt ?: lp_doubt_marks(resolver, all, marks);

	LP_EACH(statement, marks) {
		const struct lp_node *node = lp_graph_at(all->blocks->graph, statement->row->address);
		const struct lp_landmark *mark = node ? lp_landmark_at(all, node) : NULL;
		struct lp_start start = lp_start_at(statement);

		start.footing = LP_FOOTING_MARK;
		start.doubt = node ? doubt : LP_DOUBT_UNREADABLE;
		while (mark && mark->row != statement->row)
			mark = mark + 1 < all->items + all->count && mark[1].node == node ? mark + 1 : NULL;
		if (!mark && (mark = LP_FIND(it, all, it->hoisted == statement->row))) {
			start.place.address = mark->row->address;
			start.place.view = mark->row->view;
		}
		if (mark ? find_edges(all, mark, &resolver->sites->arena, &start) : !node)
			LP_PUSH(starts, start);
	}
}
