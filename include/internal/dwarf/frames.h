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

/* Empty where the DWARF says nothing. The frames live as long as the binary. */
struct lp_source_frames lp_binary_frames_at(struct lp_binary *binary, uint64_t link_address);

/* For many addresses: say each one first, and their units can be read on all cores. */
void lp_binary_expect_frames(struct lp_binary *binary, uint64_t link_address);
void lp_binary_read_expected_frames(struct lp_binary *binary);
