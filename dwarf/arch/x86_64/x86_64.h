/* The parts of the table of x86-64. */
#pragma once

#include "internal/dwarf/flags.h"

extern const struct lp_abi lp_abi_x86_64;
extern const struct lp_flags lp_flags_x86_64;
extern const struct lp_instruction_set lp_instructions_x86_64;

size_t lp_x86_64_common_size(struct lp_bytes code);
