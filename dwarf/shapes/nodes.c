/* Lists and binary trees. Each link is checked against the one that leads back, so no node is shown twice. */
#include "shapes.h"

static const struct lp_term *link_at(struct lp_walk *walk, const struct lp_links *links, const struct lp_term *node,
				     uint64_t offset)
{
	return lp_term_load(walk->arena, lp_offset(walk->arena, node, offset), links->pointer_size);
}

static struct lp_object content_at(struct lp_walk *walk, const struct lp_type *type, const struct lp_term *node,
				   uint64_t offset)
{
	return lp_object_at(walk->arena, type, lp_offset(walk->arena, node, offset));
}

static void yield_node(struct lp_walk *walk, const struct lp_contents *contents, const struct lp_term *node)
{
	struct lp_object key = content_at(walk, contents->key, node, contents->links.key);
	struct lp_object element = content_at(walk, contents->element, node, contents->links.element);

	lp_walk_yield(walk, contents->key ? &key : NULL, &element);
}

/* The scout goes twice as fast, so in a cycle it meets the node before that comes round again. */
void lp_walk_along(struct lp_walk *walk, const struct lp_links *links, const struct lp_term *node,
		   const struct lp_term *scout)
{
	lp_walk_set(walk, node, link_at(walk, links, node, links->right));
	LP_WALK_IF(walk, scout) {
		lp_walk_set(walk, scout, link_at(walk, links, scout, links->right));
		LP_WALK_IF(walk, scout) {
			lp_walk_set(walk, scout, link_at(walk, links, scout, links->right));
			lp_walk_check(walk, lp_differ(walk->arena, scout, node));
		}
	}
}

void lp_iterate_chain(struct lp_walk *walk, const struct lp_contents *contents)
{
	const struct lp_term *node = lp_walk_variable(walk, contents->links.first);
	const struct lp_term *scout = lp_walk_variable(walk, node);

	LP_WALK_WHILE(walk, node) {
		yield_node(walk, contents, node);
		lp_walk_along(walk, &contents->links, node, scout);
	}
}

void lp_iterate_list(struct lp_walk *walk, const struct lp_contents *contents)
{
	const struct lp_links *links = &contents->links;
	const struct lp_term *node = lp_walk_variable(walk, links->first), *end = lp_walk_variable(walk, links->end);
	const struct lp_term *previous = lp_walk_variable(walk, end);

	LP_WALK_WHILE(walk, lp_differ(walk->arena, node, end)) {
		lp_walk_check(walk, lp_same(walk->arena, link_at(walk, links, node, links->left), previous));
		yield_node(walk, contents, node);
		lp_walk_set(walk, previous, node);
		lp_walk_set(walk, node, link_at(walk, links, node, links->right));
	}
}

static void go_down(struct lp_walk *walk, const struct lp_links *links, const struct lp_term *node,
		    const struct lp_term *child)
{
	lp_walk_check(walk, lp_same(walk->arena, link_at(walk, links, child, links->parent), node));
	lp_walk_set(walk, node, child);
}

void lp_iterate_tree(struct lp_walk *walk, const struct lp_contents *contents)
{
	struct lp_arena *arena = walk->arena;
	const struct lp_links *links = &contents->links;
	const struct lp_term *root = lp_walk_variable(walk, links->first);
	const struct lp_term *node = lp_walk_variable(walk, root), *child = lp_walk_variable(walk, root);
	struct lp_walk_label leftwards = lp_walk_label(walk), visit = lp_walk_label(walk);

	lp_walk_here(walk, leftwards);
	lp_walk_set(walk, child, link_at(walk, links, node, links->left));
	LP_WALK_IF(walk, child) {
		lp_walk_check(walk, lp_differ(arena, child, root));
		go_down(walk, links, node, child);
		lp_walk_jump(walk, leftwards);
	}
	lp_walk_here(walk, visit);
	yield_node(walk, contents, node);
	lp_walk_set(walk, child, link_at(walk, links, node, links->right));
	LP_WALK_IF(walk, child) {
		lp_walk_check(walk, lp_both(arena, lp_differ(arena, child, root),
					    lp_differ(arena, child, link_at(walk, links, node, links->left))));
		go_down(walk, links, node, child);
		lp_walk_jump(walk, leftwards);
	}
	LP_WALK_WHILE(walk, lp_differ(arena, node, root)) {
		lp_walk_set(walk, child, node);
		lp_walk_set(walk, node, link_at(walk, links, node, links->parent));
		lp_walk_jump_if(walk, lp_same(arena, link_at(walk, links, node, links->left), child), visit);
	}
}

void lp_descend_tree(struct lp_walk *walk, const struct lp_contents *contents)
{
	struct lp_arena *arena = walk->arena;
	const struct lp_links *links = &contents->links;
	const struct lp_term *node = lp_walk_variable(walk, links->first), *child = lp_walk_variable(walk, node);
	struct lp_object key = content_at(walk, contents->key, node, links->key);
	struct lp_object element = content_at(walk, contents->element, node, links->element);

	LP_WALK_WHILE(walk, child) {
		const struct lp_term *is_before = walk->visit->compare(walk, &key, &element);

		lp_walk_set(walk, child,
			    lp_term_select(arena, is_before, link_at(walk, links, node, links->left),
					   link_at(walk, links, node, links->right)));
		LP_WALK_IF(walk, child)
			go_down(walk, links, node, child);
	}
}
