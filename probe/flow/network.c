/* The derived edges are a spanning forest. Each carries whatever the given ones bring into the subtree below it. */
#include "network.h"

struct lp_junction {
	uint32_t set;		/* a junction that derived edges join it to, for union and find */
	uint32_t degree, edges; /* of the derived edges that are not settled yet: their count, their numbers xored */
	struct lp_junction *parent;
	uint32_t first, size, used; /* its subtree has `size` numbers from `first` on */
	uint64_t surplus;
};

static uint32_t set_of(struct lp_junction *junctions, uint32_t number)
{
	while (junctions[number].set != number)
		number = junctions[number].set = junctions[junctions[number].set].set;
	return number;
}

static void pick_forest(struct lp_network *network)
{
	struct lp_junction *junctions = network->junctions;

	for (uint32_t i = 0; i < network->junction_count; i++)
		junctions[i] = (struct lp_junction){ .set = i, .size = 1 };
	LP_EACH(edge, network) {
		struct lp_junction *from = &junctions[edge->from], *to = &junctions[edge->to];
		uint32_t first = set_of(junctions, edge->from), second = set_of(junctions, edge->to);

		edge->is_derived = first != second;
		junctions[first].set = second;
		if (edge->is_derived) {
			from->degree++;
			to->degree++;
			from->edges ^= edge - network->items;
			to->edges ^= edge - network->items;
		} else {
			from->surplus -= edge->amount;
			to->surplus += edge->amount;
		}
	}
}

/* Takes a leaf off the forest, and gives its parent. */
static struct lp_junction *settle(struct lp_network *network, struct lp_junction *leaf)
{
	struct lp_flow_edge *edge = &network->items[leaf->edges];
	bool leads_out = &network->junctions[edge->from] == leaf;
	struct lp_junction *parent = leaf->parent = &network->junctions[leads_out ? edge->to : edge->from];

	edge->amount = leads_out ? leaf->surplus : -leaf->surplus;
	parent->surplus += leaf->surplus;
	parent->size += leaf->size;
	parent->edges ^= leaf->edges;
	parent->degree--;
	leaf->degree = 0;
	return parent;
}

void lp_network_balance(struct lp_network *network)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_junction *) settled = { 0 };
	struct lp_junction *junctions = network->junctions = lp_alloc(network->junction_count, sizeof(*junctions));
	uint32_t used = 0;

	pick_forest(network);
	for (uint32_t i = 0; i < network->junction_count; i++)
		for (struct lp_junction *leaf = &junctions[i]; leaf->degree == 1; leaf = settle(network, leaf))
			LP_PUSH(&settled, leaf);
	for (uint32_t i = 0; i < network->junction_count; i++) {
		junctions[i].first = used;
		used += junctions[i].parent ? 0 : junctions[i].size;
	}
	while (settled.count) {
		struct lp_junction *child = settled.items[--settled.count];

		child->first = child->parent->first + 1 + child->parent->used;
		child->parent->used += child->size;
	}
}

int lp_network_share(const struct lp_network *network, const struct lp_flow_edge *derived,
		     const struct lp_flow_edge *given)
{
	const struct lp_junction *from = &network->junctions[derived->from], *to = &network->junctions[derived->to];
	const struct lp_junction *below = from->parent == to ? from : to;
	int brought = (network->junctions[given->to].first - below->first < below->size) -
		      (network->junctions[given->from].first - below->first < below->size);

	return given->is_derived ? 0 : below == from ? brought : -brought;
}

void lp_network_release(struct lp_network *network)
{
	free(network->junctions);
	LP_RELEASE(network);
}
