/* The parts of the table of arm64. */
#pragma once

#include "internal/dwarf/flags.h"

extern const struct lp_abi lp_abi_arm64;
extern const struct lp_flags lp_flags_arm64;
extern const struct lp_instruction_set lp_instructions_arm64;

struct lp_register_use lp_arm64_register_use(struct lp_bytes code);
void lp_arm64_follow(struct lp_bytes code, struct lp_known_registers *known, struct lp_followed *followed);
bool lp_arm64_ends_in_exclusive(struct lp_bytes code);
void lp_arm64_correct_frame(const struct lp_cfi_source *source, uint64_t link_address, struct lp_cfi_row *row);
