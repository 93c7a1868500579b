/* An address space with its past: a tree of mappings that answers for earlier times too, and that forks can share. */
#pragma once

#include "../symbols/symbolizer.h"

struct lp_space_node; /* the root of a tree, counted by reference; NULL is the empty one */

struct lp_space_node *lp_space_share(struct lp_space_node *root);
void lp_space_drop(struct lp_space_node *root);

struct lp_space_edit {
	uint64_t time;	/* no earlier than that of any edit before it */
	uint64_t owner; /* only nodes made under this number change in place, so a fork takes two new ones */
	bool may_cover; /* set unless the range was free */
};

/*
 * Lays a mapping over whatever was in its range; one with no dso clears the range. It returns the same root, or else a
 * reference to a new one that answers from the edit's time on. The old one still answers for the times before.
 */
struct lp_space_node *lp_space_map(struct lp_space_node *root, const struct lp_mapping *mapping,
				   struct lp_space_edit *edit);

/* An address space at one time. */
struct lp_space {
	const struct lp_space_node *root; /* it may have mappings that came later */
	uint64_t time;
	uint64_t version; /* within one, an address that has a mapping keeps it; 0 if nothing is known */
};

/* NULL for none. The answer is for this address alone: another mapping may cover the rest of its range. */
const struct lp_mapping *lp_space_find(const struct lp_space *space, uint64_t runtime_address);
