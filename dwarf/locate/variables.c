/* The state that the scopes of one binary share. */
#include "variables.h"

struct lp_variables *lp_variables_new(const struct lp_arch *arch, struct lp_binary *binary, struct lp_index *index,
				      struct lp_code *code, struct lp_arena *arena)
{
	struct lp_variables *variables = LP_NEW(struct lp_variables);

	*variables = (struct lp_variables){ .arch = arch,
					    .abi = arch->abi,
					    .binary = binary,
					    .index = index,
					    .code = code,
					    .arena = arena,
					    .types = { arena, index, arch->abi->has_x87_long_double,
						       .types = LP_MAP_OF(const struct lp_type *),
						       .find_dynamic_types = lp_find_dynamic_types },
					    .unit_names = LP_MAP_OF(Dwarf_Die),
					    .calls = LP_MAP_OF(const void *),
					    .got_slots = LP_MAP_OF(uint64_t) };
	return variables;
}

void lp_variables_free(struct lp_variables *variables)
{
	if (!variables)
		return;
	lp_type_reader_release(&variables->types);
	lp_map_release(&variables->unit_names);
	lp_map_release(&variables->calls);
	lp_map_release(&variables->got_slots);
	LP_RELEASE(&variables->thread_symbols);
	free(variables);
}
