/* The addresses of a DIE's code, for a walker. libdw takes five times as long, which tells when all DIEs are read. */
#pragma once

#include "walker.h"

struct lp_range_reader {
	const struct lp_unit *unit;
	struct lp_bytes addresses; /* the unit's part of .debug_addr */
	struct lp_bytes lists;
	uint64_t unit_start, lists_base;
	size_t entries_left; /* any number of DIEs may name one long list */
};

struct lp_extent_list {
	LP_ITEMS(struct lp_extent);
};

struct lp_range_reader lp_range_reader_start(const struct lp_walker *at_root);

/* Appends the extents of the walker's DIE, but for empty ones. */
void lp_read_ranges(struct lp_range_reader *reader, const struct lp_walker *walker, struct lp_extent_list *extents);
