/* Reaching definitions, from the text of the source: which assignments to a variable may be the last before a line. */
#pragma once

#include "internal/dwarf/site.h"
#include "internal/dwarf/texts.h"

enum lp_assignment_kind {
	LP_ASSIGNMENT_PASSES,	/* the caller does, for a parameter */
	LP_ASSIGNMENT_RESERVES, /* a declaration that gives no value */
	LP_ASSIGNMENT_LITERAL,	/* x = 0 */
	LP_ASSIGNMENT_NAME,	/* x = y, where y may be a constant */
	LP_ASSIGNMENT_COMPUTES,
	LP_ASSIGNMENT_LENDS, /* &x, or a reference to x */
};

struct lp_assignment {
	enum lp_assignment_kind kind;
	unsigned int first_line, last_line;
	unsigned int loop_end; /* for the third part of a `for`, the last line of the loop; otherwise 0 */
	bool has_number;
	uint64_t number; /* of a literal that is an integer */
};

enum { LP_MAX_ASSIGNMENTS = 64 };

typedef uint64_t lp_assignment_set; /* a bit for each, in the order of the text: the first is the declaration */

struct lp_reach {
	lp_assignment_set last;
	lp_assignment_set kept; /* those, and the ones whose value they may hand on, as `x = max(x, y)` does */
};

struct lp_assignments {
	const struct lp_assignment *items;
	size_t count;
	struct lp_reach reach;
	lp_assignment_set read;		 /* those whose value some later statement may read */
	unsigned int unknown_macro_line; /* the first in its scope with one whose header is missing, or 0 */
	bool may_be_edited;		 /* the source is newer than the binary */
};

/* False if the source is not at hand, does not fit the DWARF, or is not understood. */
bool lp_index_assignments(struct lp_index *index, struct lp_unit *unit, const struct lp_site *site, Dwarf_Die *variable,
			  struct lp_assignments *ret);
