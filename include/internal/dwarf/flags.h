/* The flags that branches test. Together they are in one of 32 states, and a set of those is a bit for each. */
#pragma once

#include "internal/base/bytes.h"
#include "internal/dwarf/arch.h"

#define LP_ANY_FLAGS UINT32_MAX

struct lp_flags {
	uint16_t context_offset; /* of their word, in the struct pt_regs that a BPF program gets */
	uint8_t bits[5];	 /* in that word, for each bit of a state's number */

	/* The states in which a branch is taken; none if it tests anything else. */
	uint32_t (*taking)(struct lp_bytes branch);
};
