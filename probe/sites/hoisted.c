/*
 * Of `if (n < 0) return -1;` a compiler often keeps one instruction, which it puts ahead of the test. That runs whether
 * or not the line does. The line's own edges are those on which its result is not overwritten unread.
 */
#include "landmarks.h"

struct hoist_edge {
	const struct lp_block *from, *to;
};

struct hoist_search {
	const struct lp_landmarks *landmarks;
	unsigned int line;
	uint32_t holder; /* the register */
	size_t other_count;
	LP_VECTOR(struct hoist_edge) own;
};

bool lp_ends_in_earlier_test(const struct lp_landmarks *landmarks, const struct lp_block *block, unsigned int line)
{
	const struct lp_landmark *test = lp_landmark_at(landmarks, block->last);

	return test && test->line < line && block->successors.count > 1 &&
	       !LP_ANY(next, &block->successors, lp_block_dominates(*next, block));
}

/* Whether the block ends in such a test, and from the node on leaves the result alone. */
static bool goes_on_to_test(const struct hoist_search *search, const struct lp_block *block, const struct lp_node *node)
{
	if (!lp_ends_in_earlier_test(search->landmarks, block, search->line))
		return false;
	for (; node <= block->last; node++) {
		struct lp_register_use use = lp_code_register_use(search->landmarks->blocks->code, node);

		if ((use.read | use.changed) & search->holder)
			return false;
	}
	return true;
}

static void follow_test(struct hoist_search *search, const struct lp_block *test, unsigned int depth)
{
	enum { MAX_TESTS = 16 };

	LP_EACH(next, &test->successors) {
		if (!(lp_live_registers(search->landmarks->blocks, (*next)->first) & search->holder))
			search->other_count++;
		else if (depth < MAX_TESTS && (*next)->predecessors.count == 1 &&
			 goes_on_to_test(search, *next, (*next)->first))
			follow_test(search, *next, depth + 1);
		else
			LP_PUSH(&search->own, { test, *next });
	}
}

/* The edges lead to one block. A branch changes no value, and more of them are left there than after a join. */
static struct lp_start start_on(const struct hoist_edge *edges, uint32_t count, struct lp_start start,
				struct lp_arena *arena)
{
	const struct lp_block **tests = LP_ARENA_ARRAY(arena, const struct lp_block *, count);

	for (size_t i = 0; i < count; i++)
		tests[i] = edges[i].from;
	start.place.address = (count == 1 ? edges->from->last : edges->to->first)->instruction.address;
	start.place.view = count == 1 ? LP_LAST_VIEW : 0;
	start.edges = (struct lp_edge_set){ edges->to, { tests, count } };
	return start;
}

bool lp_find_hoisted_starts(struct lp_resolver *resolver, const struct lp_landmarks *landmarks,
			    const struct lp_landmark *instruction, struct lp_start start, struct lp_starts *starts)
{
	struct hoist_search search = { landmarks, instruction->line,
				       .holder = lp_code_register_use(resolver->code, instruction->node).changed };

	if (search.holder && instruction->node != instruction->block->last &&
	    goes_on_to_test(&search, instruction->block, instruction->node + 1))
		follow_test(&search, instruction->block, 0);

	bool is_hoisted = search.other_count && search.own.count;

	LP_SORT_BY(edge, &search.own, edge->to->number);
	for (size_t first = 0, end = 0; is_hoisted && first < search.own.count; first = end) {
		while (end < search.own.count && search.own.items[end].to == search.own.items[first].to)
			end++;
		LP_PUSH(starts, start_on(&search.own.items[first], end - first, start, &resolver->sites->arena));
	}
	LP_RELEASE(&search.own);
	return is_hoisted;
}
