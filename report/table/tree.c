/* Call trees. A node's tails are dealt out to its children by their next step, so a level costs one pass. */
#include "tree.h"

#include <math.h>

static struct lp_call_node *child_for(struct lp_grower *grower, const struct lp_call_node *parent,
				      const struct lp_cell *step)
{
	uint32_t *number = &grower->child_numbers[step->rank];

	if (!*number) {
		LP_PUSH(&grower->children, { .step = step, .parent = parent });
		*number = grower->children.count;
	}
	return &grower->children.items[*number - 1];
}

static void add_branch(struct lp_grower *grower, struct lp_call_node *node, const struct lp_branch_totals *more)
{
	if (!node->branch)
		node->branch = LP_ARENA_NEW(&grower->arena, struct lp_branch_totals);
	lp_branch_totals_add(node->branch, more);
}

static void deal_tails(struct lp_grower *grower, struct lp_call_node *node)
{
	grower->children.count = 0;
	while (node->unsorted) {
		struct lp_tail *tail = node->unsorted;
		const struct lp_chain *chain = tail->chain;

		node->unsorted = tail->next;
		if (tail->start == chain->length) {
			lp_count_add(&node->own, chain->count);
			continue;
		}
		struct lp_call_node *child = child_for(grower, node, chain->steps[tail->start]);

		lp_count_add(&child->count, chain->count);
		if (chain->branches && chain->branches[tail->start])
			add_branch(grower, child, chain->branches[tail->start]);
		*tail = (struct lp_tail){ chain, child->unsorted, tail->start + 1 };
		child->unsorted = tail;
	}
}

static bool is_shown(const struct lp_pruning *pruning, const struct lp_call_node *node)
{
	return (double)node->count.period >= pruning->least_period && node->count.samples >= pruning->least_samples &&
	       lp_percent(node->count.period, lp_node_onward(node->parent).period) >= pruning->least_percent_of_fork;
}

static int heaviest_first(const void *first, const void *second)
{
	const struct lp_call_node *a = first, *b = second;

	return LP_COMPARE(b->count.period, a->count.period) ?: LP_COMPARE(a->step->rank, b->step->rank);
}

static void grow(struct lp_grower *grower, struct lp_call_node *node)
{
	deal_tails(grower, node);
	LP_EACH(child, &grower->children) {
		grower->child_numbers[child->step->rank] = 0;
		if (is_shown(&grower->pruning, child))
			grower->children.items[node->child_count++] = *child;
	}
	if (!node->child_count)
		return;
	node->children = lp_arena_copy(&grower->arena, grower->children.items, node->child_count * sizeof(*node));
	lp_sort(node->children, node->child_count, sizeof(*node), heaviest_first);
	for (size_t i = 0; i < node->child_count; i++)
		grow(grower, &node->children[i]);
}

static struct lp_call_node *new_root(struct lp_grower *grower)
{
	if (!grower->child_numbers)
		grower->child_numbers = lp_alloc(grower->table->cells.by_identity.values.count, sizeof(uint32_t));
	lp_arena_reset(&grower->arena);
	return LP_ARENA_NEW(&grower->arena, struct lp_call_node);
}

static void add_tail(struct lp_grower *grower, struct lp_call_node *root, const struct lp_chain *chain, uint32_t start)
{
	struct lp_tail *tail = LP_ARENA_NEW(&grower->arena, struct lp_tail);

	*tail = (struct lp_tail){ chain, root->unsorted, start };
	root->unsorted = tail;
	lp_count_add(&root->count, chain->count);
}

const struct lp_call_node *lp_row_tree(struct lp_grower *grower, const struct lp_table_row *row)
{
	struct lp_call_node *root = new_root(grower);

	for (const struct lp_tail *tail = row->tails; tail; tail = tail->next)
		add_tail(grower, root, tail->chain, tail->start);
	grow(grower, root);
	return root;
}

const struct lp_call_node *lp_table_tree(struct lp_grower *grower)
{
	struct lp_call_node *root = new_root(grower);
	size_t events_with_hits = 0;

	LP_EACH(event, &grower->table->events)
		events_with_hits += event->hits > 0;
	LP_EACH(chain, &grower->table->chains)
		add_tail(grower, root, *chain, events_with_hits > 1 ? 0 : 1);
	grow(grower, root);
	return root;
}

void lp_grower_release(struct lp_grower *grower)
{
	free(grower->child_numbers);
	LP_RELEASE(&grower->children);
	lp_arena_release(&grower->arena);
}

void lp_prune_below(struct lp_grower *grower, double fraction)
{
	struct lp_count whole = { 0 };

	LP_EACH(event, &grower->table->events)
		lp_count_add(&whole, event->count);
	if (grower->table->layout.graph.unit == LP_UNIT_PERIOD)
		grower->pruning.least_period = fraction * (double)whole.period;
	else
		grower->pruning.least_samples = (uint64_t)ceil(fraction * (double)whole.samples);
}
