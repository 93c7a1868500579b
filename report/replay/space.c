/*
 * An address space as a B-tree whose nodes are short logs. A mapping is one more layer on top of a leaf's, so the past
 * stays readable and nothing is copied. A node that is full, or that a fork shares, is left as it is: what can still be
 * seen of it goes into new nodes, and those are layers on top of its parent's.
 */
#include "space.h"

enum { MAX_LAYERS = 24, MAX_FIRST_LAYERS = 16 };

/* A range that holds a mapping, or a child, or neither. */
struct layer {
	struct lp_mapping mapping;
	uint64_t since;
	struct lp_space_node *child;
};

struct layers {
	LP_ITEMS(struct layer);
};

struct lp_space_node {
	struct layers layers; /* oldest first. Only in a leaf does one cover a part of another. */
	uint64_t owner;
	uint32_t references, height;
};

struct lp_space_node *lp_space_share(struct lp_space_node *root)
{
	if (root)
		root->references++;
	return root;
}

void lp_space_drop(struct lp_space_node *root)
{
	if (!root || --root->references)
		return;
	LP_EACH(layer, &root->layers)
		lp_space_drop(layer->child);
	LP_RELEASE(&root->layers);
	free(root);
}

static struct lp_space_node *new_node(unsigned int height, const struct lp_space_edit *edit)
{
	struct lp_space_node *node = LP_NEW(struct lp_space_node);

	*node = (struct lp_space_node){ .owner = edit->owner, .references = 1, .height = height };
	return node;
}

static bool is_writable(const struct lp_space_node *node, const struct lp_space_edit *edit)
{
	return node && node->owner == edit->owner && node->layers.count < MAX_LAYERS;
}

static bool is_free(const struct layer *layer)
{
	return !layer->mapping.dso && !layer->child;
}

static struct lp_mapping clipped(struct lp_mapping mapping, uint64_t runtime_start, uint64_t runtime_end)
{
	runtime_start = LP_MAX(runtime_start, mapping.runtime_start);
	return (struct lp_mapping){ mapping.dso, runtime_start, LP_MIN(runtime_end, mapping.runtime_end),
				    mapping.offset + (runtime_start - mapping.runtime_start) };
}

/* As much of the top layer at an address, or of the gap there, as shows around it. slot is the node's place. */
static struct layer piece_at(const struct layer *slot, uint64_t runtime_address)
{
	const struct layers *layers = &slot->child->layers;
	uint64_t start = slot->mapping.runtime_start, end = slot->mapping.runtime_end;

	for (size_t i = layers->count; i--;) {
		const struct layer *layer = &layers->items[i];

		if (layer->mapping.runtime_end <= runtime_address)
			start = LP_MAX(start, layer->mapping.runtime_end);
		else if (layer->mapping.runtime_start > runtime_address)
			end = LP_MIN(end, layer->mapping.runtime_start);
		else
			return (struct layer){ clipped(layer->mapping, start, end), layer->since, layer->child };
	}
	return (struct layer){ .mapping = { .runtime_start = start, .runtime_end = end } };
}

/* What shows in a slot, in address order. */
static void list_pieces(const struct layer *slot, struct layers *pieces)
{
	for (uint64_t at = slot->mapping.runtime_start; at < slot->mapping.runtime_end;) {
		struct layer piece = slot->child ? piece_at(slot, at) : *slot;

		if (!is_free(&piece))
			LP_PUSH(pieces, piece);
		at = piece.mapping.runtime_end;
	}
}

/* Covers one of a parent's pieces with writable children that show the same. */
static void renew(struct lp_space_node *parent, const struct layer *slot, const struct lp_space_edit *edit)
{
	LP_SCOPED_FREE struct layers pieces = { 0 };
	struct lp_mapping range = { .runtime_end = slot->mapping.runtime_start };

	list_pieces(slot, &pieces);
	size_t child_count = LP_MAX((pieces.count + MAX_FIRST_LAYERS - 1) / MAX_FIRST_LAYERS, 1);

	for (size_t made = 1, next = 0; made <= child_count; made++) {
		struct lp_space_node *child = new_node(parent->height - 1, edit);
		size_t end = pieces.count * made / child_count;

		LP_RESERVE(&child->layers, end - next + 1);
		for (; next < end; next++)
			lp_space_share(LP_PUSH(&child->layers, pieces.items[next])->child);
		range.runtime_start = range.runtime_end;
		range.runtime_end =
			next < pieces.count ? pieces.items[next].mapping.runtime_start : slot->mapping.runtime_end;
		LP_PUSH(&parent->layers, { range, edit->time, child });
	}
}

static void add_to_leaf(struct lp_space_node *leaf, struct lp_mapping mapping, struct lp_space_edit *edit)
{
	LP_EACH(layer, &leaf->layers)
		edit->may_cover |= layer->mapping.runtime_start < mapping.runtime_end &&
				   mapping.runtime_start < layer->mapping.runtime_end;
	LP_PUSH(&leaf->layers, { mapping, edit->time, NULL });
}

/*
 * The pieces that the mapping covers whole take one layer here, and its two ends go down. So only a split adds to the
 * pieces of an inner node, which keeps the tree low whatever the mappings are.
 */
static void add(const struct layer *slot, struct lp_mapping mapping, struct lp_space_edit *edit)
{
	struct lp_space_node *node = slot->child;
	uint64_t whole_start = UINT64_MAX, whole_end = 0;

	if (!node->height) {
		add_to_leaf(node, mapping, edit);
		return;
	}
	for (uint64_t at = mapping.runtime_start; at < mapping.runtime_end;) {
		struct layer piece = piece_at(slot, at);
		uint64_t start = piece.mapping.runtime_start, end = piece.mapping.runtime_end;

		if (mapping.runtime_start <= start && end <= mapping.runtime_end) {
			whole_start = LP_MIN(whole_start, start);
			at = whole_end = end;
			edit->may_cover |= !is_free(&piece);
		} else if (is_writable(piece.child, edit)) {
			add(&piece, clipped(mapping, start, end), edit);
			at = end;
		} else {
			renew(node, &piece, edit);
		}
	}
	if (whole_start < whole_end)
		LP_PUSH(&node->layers, { clipped(mapping, whole_start, whole_end), edit->time, NULL });
}

static struct lp_space_node *renew_root(const struct layer *slot, const struct lp_space_edit *edit)
{
	struct lp_space_node *top = new_node(slot->child ? slot->child->height + 1 : 1, edit);

	renew(top, slot, edit);
	if (top->layers.count > 1)
		return top;
	struct lp_space_node *only_child = lp_space_share(top->layers.items[0].child);

	lp_space_drop(top);
	return only_child;
}

struct lp_space_node *lp_space_map(struct lp_space_node *root, const struct lp_mapping *mapping,
				   struct lp_space_edit *edit)
{
	struct layer everything = { .mapping.runtime_end = UINT64_MAX, .child = root };

	if (!is_writable(root, edit))
		everything.child = renew_root(&everything, edit);
	add(&everything, *mapping, edit);
	return everything.child;
}

static const struct layer *top_layer(const struct lp_space_node *node, uint64_t runtime_address, uint64_t time)
{
	for (size_t i = node->layers.count; i--;) {
		const struct layer *layer = &node->layers.items[i];
		const struct lp_mapping *range = &layer->mapping;

		if (runtime_address - range->runtime_start < range->runtime_end - range->runtime_start &&
		    layer->since <= time)
			return layer;
	}
	return NULL;
}

const struct lp_mapping *lp_space_find(const struct lp_space *space, uint64_t runtime_address)
{
	const struct layer *layer = NULL;

	for (const struct lp_space_node *node = space->root; node; node = layer ? layer->child : NULL)
		layer = top_layer(node, runtime_address, space->time);
	return layer && layer->mapping.dso ? &layer->mapping : NULL;
}
