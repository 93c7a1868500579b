/* Whether a function was compiled without optimisation. Only gcc says so outright. */
#include "internal/dwarf/die.h"
#include "internal/dwarf/routines.h"

enum { MAX_BLOCK_DEPTH = 256 };

/* False if some variable lives anywhere but in one place in memory. */
static bool count_slots(Dwarf_Die *scope, unsigned int depth, size_t *count)
{
	Dwarf_Attribute attribute;
	Dwarf_Block block;

	LP_EACH_CHILD(child, scope) {
		int tag = dwarf_tag(&child);

		if (tag == DW_TAG_lexical_block && (depth == MAX_BLOCK_DEPTH || !count_slots(&child, depth + 1, count)))
			return false;
		if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) ||
		    !dwarf_attr(&child, DW_AT_location, &attribute))
			continue;
		if (dwarf_formblock(&attribute, &block) || !block.length ||
		    (block.data[0] >= DW_OP_reg0 && block.data[0] <= DW_OP_reg31))
			return false;
		*count += tag == DW_TAG_formal_parameter || !depth;
	}
	return true;
}

bool lp_routine_is_unoptimised(struct lp_routine *host)
{
	const struct lp_habits *habits = lp_unit_habits(host->unit);
	Dwarf_Die die = lp_routine_die(host), *function = &die;
	size_t count = 0;

	if (!habits->hides_unrolling)
		return habits->says_unoptimised && !lp_unit_marks_statements(host->unit);
	if (dwarf_hasattr(function, DW_AT_call_all_calls) || dwarf_hasattr(function, DW_AT_GNU_all_call_sites))
		return false;
	return count_slots(function, 0, &count) && (count || habits->describes_optimised_calls);
}
