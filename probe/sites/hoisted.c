/*
 * Of `if (n < 0) return -1;` gcc often keeps only the constant, which it loads ahead of the test. That instruction
 * runs whether or not the line does. The line's own paths are those on which the constant is not overwritten unread.
 */
#include "../points/resolver.h"
#include "internal/dwarf/blocks.h"

enum { MAX_STEPS = 100 };

/* One way out of a branch. */
struct way {
	const struct lp_node *branch, *next;
};

struct search {
	struct lp_code *code;
	const struct lp_statement *load;
	const struct lp_graph *graph;
	uint32_t holder; /* the register */
	size_t steps, stray_count;
	LP_VECTOR(struct way) own;
};

/* The next test of a line above, if control gets to it from nowhere else and the constant is still unread. */
static const struct lp_node *next_test(struct search *search, const struct lp_node *node)
{
	for (; search->steps++ < MAX_STEPS && node->predecessors.count == 1;
	     node = &search->graph->items[node->successors.items[0]]) {
		struct lp_register_use use = lp_code_register_use(search->code, node);

		if ((use.read | use.overwritten) & search->holder)
			break;
		if (node->successors.count != 1)
			return lp_is_earlier_test(search->load, node) ? node : NULL;
	}
	return NULL;
}

static void follow_test(struct search *search, const struct lp_node *test)
{
	LP_EACH(number, &test->successors) {
		const struct lp_node *next = &search->graph->items[*number], *later;

		if (!(lp_code_live_registers(search->code, search->load->body, next) & search->holder))
			search->stray_count++;
		else if ((later = next_test(search, next)))
			follow_test(search, later);
		else
			LP_PUSH(&search->own, { test, next });
	}
}

static int by_next(const void *a, const void *b)
{
	return LP_COMPARE((uintptr_t)((const struct way *)a)->next, (uintptr_t)((const struct way *)b)->next);
}

/* The ways lead to one instruction. A branch changes no value, and more of them are left there than after a join. */
static void add_site_after(struct lp_resolver *resolver, struct lp_place place, const struct way *ways, size_t count)
{
	uint64_t next = ways->next->instruction.address;
	uint64_t *branches = LP_ARENA_ARRAY(&resolver->sites->arena, uint64_t, count);

	for (size_t i = 0; i < count; i++)
		branches[i] = ways[i].branch->instruction.address;
	place.address = count == 1 ? branches[0] : next;
	place.view = count == 1 ? LP_LAST_VIEW : 0;
	place.is_at_entry = false;

	struct lp_site *site = lp_add_site_on(resolver, &place, next);

	if (site && ways->next->predecessors.count > count)
		site->join = (struct lp_join){ next, branches, count };
}

static bool has_lost_mark(const struct lp_statement *start)
{
	return start->owner && !start->row->is_statement && lp_unit_marks_statements(start->body->unit);
}

bool lp_may_be_misplaced(struct lp_code *code, const struct lp_statement *start)
{
	if (!has_lost_mark(start))
		return false;

	const struct lp_node *first = lp_graph_at(lp_code_graph(code, start->body), start->row->address), *last = first;

	if (!first)
		return false;
	while (!first->is_jumped_to && first->predecessors.count && first[-1].successors.count == 1)
		first--;
	while ((last->instruction.flow == LP_FLOW_NEXT || last->instruction.flow == LP_FLOW_CALL) &&
	       last->successors.count && !last[1].is_jumped_to)
		last++;

	struct lp_rows rows = lp_unit_rows_in(
		start->body->unit, (struct lp_extent){ first->instruction.address, last->instruction.address + 1 });

	LP_EACH(row, &rows)
		if (row->is_statement)
			return true;
	return last->successors.count > 1;
}

bool lp_add_hoisted_sites(struct lp_resolver *resolver, const struct lp_place *place, const struct lp_statement *start)
{
	if (!has_lost_mark(start))
		return false;

	struct search search = { resolver->code, start, .graph = lp_code_graph(resolver->code, start->body) };
	const struct lp_node *load = lp_graph_at(search.graph, start->row->address);
	struct lp_register_use use = load ? lp_code_register_use(resolver->code, load) : (struct lp_register_use){ 0 };

	if (!use.sets_constant || !load->successors.count)
		return false;
	search.holder = use.overwritten;

	const struct lp_node *test = next_test(&search, load + 1);

	if (test)
		follow_test(&search, test);

	bool is_hoisted = search.stray_count && search.own.count;

	LP_SORT(&search.own, by_next);
	for (size_t first = 0, end = 0; is_hoisted && first < search.own.count; first = end) {
		while (end < search.own.count && search.own.items[end].next == search.own.items[first].next)
			end++;
		add_site_after(resolver, *place, &search.own.items[first], end - first);
	}
	LP_RELEASE(&search.own);
	return is_hoisted;
}
