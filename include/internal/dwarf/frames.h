/* From an address to its source line and inline stack. */
#pragma once

#include "internal/dwarf/binary.h"

struct lp_source_frame {
	const char *function; /* as the source spells it; NULL if unknown */
	const char *file;     /* the whole path; NULL if unknown */
	unsigned int line;
	unsigned int function_line; /* where the function is defined, for relative lines; 0 if unknown */
	const char *function_file;  /* NULL if it is the same as file */
};

/* Innermost first. All but the last were inlined. */
struct lp_source_frames {
	const struct lp_source_frame *items;
	size_t count;
};

struct lp_frame_finder; /* borrows its binary */

struct lp_frame_finder *lp_frame_finder_new(struct lp_binary *binary, const struct lp_notices *notices);
void lp_frame_finder_free(struct lp_frame_finder *finder);
LP_DEFINE_SCOPED(lp_frame_finder)

/* Empty where the DWARF says nothing. The frames live as long as the finder. */
struct lp_source_frames lp_frames_at(struct lp_frame_finder *finder, uint64_t link_address);

/* For many addresses: say each one first, and their units can be read on all cores. */
void lp_frames_expect(struct lp_frame_finder *finder, uint64_t link_address);
void lp_frames_read_expected(struct lp_frame_finder *finder);
