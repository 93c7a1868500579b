/* An address space as a tree of disjoint mappings, whose versions share what they have in common. */
#pragma once

#include "symbols/symbolizer.h"

struct lp_piece; /* a tree, counted by reference; NULL is the empty one */

struct lp_piece *lp_pieces_share(struct lp_piece *pieces);
void lp_pieces_drop(struct lp_piece *pieces);

/* How many mappings lie on top of each other in a range, at most; 0 if it is free. Lookups may go down that far. */
unsigned int lp_pieces_layers(const struct lp_piece *pieces, uint64_t runtime_start, uint64_t runtime_end);

enum lp_covered { LP_COVERED_KEEP /* for questions about earlier times */, LP_COVERED_FORGET };

/*
 * Takes the caller's reference and returns one to a tree where the mapping covers whatever lay in its range. One with
 * no dso clears its range. Other references see no change.
 */
struct lp_piece *lp_pieces_map(struct lp_piece *pieces, const struct lp_mapping *mapping, uint64_t since,
			       enum lp_covered fate);

/* An address space at one time. */
struct lp_space {
	const struct lp_piece *pieces; /* it may have mappings that came later */
	uint64_t time;
	uint64_t version; /* within one, an address that has a mapping keeps it; 0 if nothing is known */
};

const struct lp_mapping *lp_space_find(const struct lp_space *space, uint64_t runtime_address); /* NULL for none */
