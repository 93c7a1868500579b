/* What the decoder must know of a processor's instructions beyond what capstone tells. */
#pragma once

#include "internal/dwarf/known.h"

#include <capstone.h>

struct lp_instruction_set {
	cs_arch capstone_arch;
	cs_mode capstone_mode;
	cs_opt_value syntax;

	/* The size of an instruction that needs no capstone; else 0. May be NULL. */
	size_t (*common_size)(struct lp_bytes code);

	/* The size of an instruction that is newer than capstone; 0 if it is none. */
	size_t (*measure)(struct lp_bytes code);

	/* Fills in all but the address and the size. The code goes on past the instruction. */
	void (*classify)(struct lp_bytes code, struct lp_instruction *instruction);

	/* From an instruction with its details. NULL where this is not worked out. */
	struct lp_register_use (*register_use)(const cs_insn *details, enum lp_flow flow);

	/* Or from its bytes. */
	struct lp_register_use (*register_use_of_code)(struct lp_bytes code);
};
