/*
 * A unit's lines and inlined copies, packed for looking up addresses. A profile can have a hundred thousand, all over
 * the file, and reading each one's DIEs through libdw takes longer than skimming all of them once.
 */
#pragma once

#include "../reader/range_lists.h"
#include "internal/dwarf/frames.h"

enum { LP_MAX_INLINE_DEPTH = 256 };

/* Set the unit, and leave the rest zeroed. */
struct lp_frame_table {
	struct lp_unit *unit;
	bool is_read;
	LP_VECTOR(struct lp_table_line) lines;	/* by address */
	LP_VECTOR(struct lp_table_copy) copies; /* parents first */
	struct lp_extent_list extents;		/* of the inlined copies, in their order */
	struct lp_address_ranges hosts;		/* items are the numbers of out-of-line copies */
};

/* It touches nothing but its unit, so different tables may be read at once. */
void lp_frame_table_read(struct lp_frame_table *table);
void lp_frame_table_release(struct lp_frame_table *table);

/* Innermost first. */
struct lp_source_frames lp_frame_table_at(const struct lp_frame_table *table, uint64_t link_address,
					  struct lp_arena *arena);
