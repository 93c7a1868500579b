/* The labels of a function, which a goto may lead to. */
#include "../reader/unit.h"

#include <dwarf.h>

enum { MAX_BLOCK_DEPTH = 256 };

static bool has_label(Dwarf_Die *scope, unsigned int first_line, unsigned int last_line, unsigned int depth)
{
	Dwarf_Die child;
	int line;

	for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
		if (dwarf_tag(&child) == DW_TAG_label && dwarf_decl_line(&child, &line) == 0 &&
		    first_line <= (unsigned int)line && (unsigned int)line <= last_line)
			return true;
		if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_BLOCK_DEPTH &&
		    has_label(&child, first_line, last_line, depth + 1))
			return true;
	}
	return false;
}

bool lp_routine_has_label(struct lp_routine *routine, unsigned int first_line, unsigned int last_line)
{
	Dwarf_Die die = lp_routine_die(routine), origin;
	Dwarf_Attribute attribute;

	/* A copy may lack some of what its origin has. */
	return has_label(dwarf_formref_die(dwarf_attr(&die, DW_AT_abstract_origin, &attribute), &origin) ?: &die,
			 first_line, last_line, 0);
}
