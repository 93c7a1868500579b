/* A source file, and what one unit's line table says of each of its lines. */
#pragma once

#include "../points/resolver.h"

#include "internal/dwarf/texts.h"

struct lp_row_link {
	struct lp_extent extent;
	const struct lp_row_link *next;
};

/* The arrays are by the number of the line. */
struct lp_coded_file {
	struct lp_source_text *text;
	bool *has_code;
	bool *misfits;		   /* a row's column cannot be right */
	struct lp_row_link **rows; /* its instructions */
	struct lp_map calls;	   /* for lost_calls.c */
};

/* Its name without scopes and type arguments, for the caller to free; empty for an operator or a destructor. */
char *lp_bare_name(struct lp_routine *function);

/* NULL if the file is not at hand, or is newer than the binary. The resolver keeps it. */
struct lp_coded_file *lp_coded_file(struct lp_resolver *resolver, struct lp_unit *unit, const char *file);
