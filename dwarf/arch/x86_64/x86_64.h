/* The parts of the table of x86-64. */
#pragma once

#include "../instruction_set.h"

#include "internal/dwarf/flags.h"

extern const struct lp_abi lp_abi_x86_64;
extern const struct lp_flags lp_flags_x86_64;
extern const struct lp_instruction_set lp_instructions_x86_64;

size_t lp_x86_64_common_size(struct lp_bytes code);
size_t lp_x86_64_measure(struct lp_bytes code);
uint64_t lp_x86_64_find_call(struct lp_bytes code, uint64_t address, uint64_t target);
struct lp_register_use lp_x86_64_register_use(const cs_insn *details, enum lp_flow flow);
