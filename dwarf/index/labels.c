/* The labels of a function, which a goto may lead to. */
#include "../reader/unit.h"

#include "internal/dwarf/die.h"

#include <dwarf.h>

enum { MAX_BLOCK_DEPTH = 256 };

static void find_labels(Dwarf_Die *scope, unsigned int depth, struct lp_line_numbers *lines)
{
	int line;

	LP_EACH_CHILD(child, scope) {
		if (dwarf_tag(&child) == DW_TAG_label && dwarf_decl_line(&child, &line) == 0)
			LP_PUSH(lines, line);
		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_BLOCK_DEPTH)
			find_labels(&child, depth + 1, lines);
	}
}

void lp_routine_find_labels(struct lp_routine *routine, struct lp_line_numbers *lines)
{
	Dwarf_Die die = lp_routine_die(routine);

	lp_die_follow(&die, DW_AT_abstract_origin, &die); /* a copy may lack some of what its origin has */
	find_labels(&die, 0, lines);
}
