/* Which compilers have which habits. */
#include "internal/dwarf/habits.h"

#include "internal/base/memory.h"
#include "internal/base/string.h"

#include <dwarf.h>

/* Languages that are newer than some releases of dwarf.h. */
enum { LANG_CXX_17 = 0x2a, LANG_CXX_20 = 0x2b, LANG_C17 = 0x2c, LANG_FORTRAN18 = 0x2d };

enum lp_language lp_language_of(int dwarf_language)
{
	static const struct {
		enum lp_language language;
		int codes[6];
	} languages[] = {
		{ LP_LANGUAGE_ASSEMBLY, { DW_LANG_Mips_Assembler } },
		{ LP_LANGUAGE_C, { DW_LANG_C, DW_LANG_C89, DW_LANG_C99, DW_LANG_C11, LANG_C17 } },
		{ LP_LANGUAGE_CXX,
		  { DW_LANG_C_plus_plus, DW_LANG_C_plus_plus_03, DW_LANG_C_plus_plus_11, DW_LANG_C_plus_plus_14,
		    LANG_CXX_17, LANG_CXX_20 } },
		{ LP_LANGUAGE_FORTRAN,
		  { DW_LANG_Fortran77, DW_LANG_Fortran90, DW_LANG_Fortran95, DW_LANG_Fortran03, DW_LANG_Fortran08,
		    LANG_FORTRAN18 } },
		{ LP_LANGUAGE_GO, { DW_LANG_Go } },
		{ LP_LANGUAGE_RUST, { DW_LANG_Rust } },
	};

	for (size_t i = 0; dwarf_language && i < LP_COUNT(languages); i++)
		for (size_t j = 0; j < LP_COUNT(languages[i].codes); j++)
			if (languages[i].codes[j] == dwarf_language)
				return languages[i].language;
	return LP_LANGUAGE_UNKNOWN;
}

/* By the last of gcc's -O switches. */
static bool optimises(const char *producer)
{
	bool does = false;

	for (const char *at = producer; (at = strstr(at, " -O")); at++)
		does = at[3] != '0';
	return does;
}

struct lp_habits lp_habits_of(const char *producer, int dwarf_language, unsigned int dwarf_version)
{
	bool gcc = lp_starts_with(producer, "GNU ");
	bool go = lp_starts_with(producer, "Go cmd/compile");
	bool llvm = strstr(producer, "clang"); /* rustc calls itself clang too */

	return (struct lp_habits){
		.language = lp_language_of(dwarf_language),
		.says_unoptimised = gcc && !optimises(producer),
		.describes_optimised_calls =
			llvm && dwarf_version >= 4 && lp_language_of(dwarf_language) != LP_LANGUAGE_RUST,
		.can_mark_statements = gcc,
		.clones_without_marks = lp_starts_with(producer, "GNU GIMPLE"),
		.flags_starts = lp_language_of(dwarf_language) == LP_LANGUAGE_GO,
		.hides_unrolling = llvm,
		.changes_local_signatures = llvm,
		.leaves_unused_parameters_out = llvm,
		.hides_defaulted_members = gcc && dwarf_version < 5 && strstr(producer, "-gstrict-dwarf"),
		.merges_without_trace = lp_language_of(dwarf_language) == LP_LANGUAGE_RUST,
		.returns_on_stack = go && !strstr(producer, "regabi"),
		.overstates_locations = gcc,
		.names_loosely = go && !strstr(producer, " -N"),
		.misjudges_frames = gcc,
		.assigns_in_prologue = llvm,
		.binds_out_of_turn = llvm,
		.narrows_silently = gcc,
		.omits_pieces = go,
		.divides_with_sign = llvm,
		.mixes_operand_types = llvm,
		.masks_ints = llvm,
		.spells_out_extensions = llvm,
		.omits_stack_value = llvm && dwarf_version < 4,
		.omits_spill_loads = strstr(producer, "clang version 14."),
		.derives_no_stack_numbers = llvm,
		.indexes_thread_addresses = !llvm,
	};
}
