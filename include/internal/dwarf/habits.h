/*
 * What a unit's compiler is known to do. This is the one place that asks which compiler it was: all other code asks
 * for a habit by its name. A unit, and each site in it, has its habits at hand.
 */
#pragma once

#include <stdbool.h>

enum lp_language {
	LP_LANGUAGE_UNKNOWN,
	LP_LANGUAGE_ASSEMBLY,
	LP_LANGUAGE_C,
	LP_LANGUAGE_CXX,
	LP_LANGUAGE_FORTRAN,
	LP_LANGUAGE_GO,
	LP_LANGUAGE_RUST,
};

/* All zeros where there is no DWARF. */
struct lp_habits {
	enum lp_language language;

	bool says_unoptimised;		/* its producer lists the switches, and none of them optimises */
	bool describes_optimised_calls; /* a function has DW_AT_call_all_calls just if it was optimised */

	/* Line tables. */
	bool can_mark_statements;  /* with rows that take no room; lp_unit_marks_statements() says whether it did */
	bool clones_without_marks; /* at link time; lp_body_marks_statements() tells those functions */
	bool flags_starts;	   /* is_stmt is on a statement's first instruction, and spills have any line */
	bool hides_unrolling; /* the further rounds of an unrolled or peeled loop look like the rest of the first */

	/* Calls. */
	bool changes_local_signatures; /* drops unused parameters and results of a local function, and keeps its name */
	bool leaves_unused_parameters_out; /* callers pass anything for a parameter that has no location */
	bool hides_defaulted_members; /* a constructor that is "= default" or "= delete" looks like the user's own */
	bool merges_without_trace;    /* a local function that has the code of another loses its symbol and its DIE */
	bool returns_on_stack;	      /* Go before it had a calling convention with registers */

	/* Locations. */
	bool overstates_locations; /* gives one location for a whole scope, though the value does not stay there */
	bool names_loosely; /* lists a place where it holds an earlier value or a later one, or has yet to be spilled to
			     */
	bool misjudges_frames;	  /* their height, where that varies, and so the places of what it spills */
	bool assigns_in_prologue; /* a parameter may have its next value by the time that the prologue ends */
	bool binds_out_of_turn;	  /* to a value that is yet to be assigned, or past a join where it may have another */
	bool narrows_silently;	  /* describes a division or a shift in 8 or 16 bits like one on a word */
	bool omits_pieces;	  /* those of padding, and of members that the function never uses */
	bool divides_with_sign;	  /* whatever types it gives the operands */
	bool mixes_operand_types; /* typed and generic ones, against the rules */
	bool masks_ints;	  /* to say that a register holds one; others extend an int to make it a word */
	bool spells_out_extensions;    /* with operations that assume that the upper bits are clear */
	bool omits_stack_value;	       /* so that a value looks like an address */
	bool omits_spill_loads;	       /* computes from the address of a spilled operand, not from its content */
	bool derives_no_stack_numbers; /* no number but a whole address is really made of an address on the stack */
	bool indexes_thread_addresses; /* the address table has a thread-local's address, not its offset */
};

enum lp_language lp_language_of(int dwarf_language);

/* From a unit's DW_AT_producer, its DW_AT_language and the version in its header. */
struct lp_habits lp_habits_of(const char *producer, int dwarf_language, unsigned int dwarf_version);
