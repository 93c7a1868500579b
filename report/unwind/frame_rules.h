/* Applying one row of call frame information to a frame's registers. */
#pragma once

#include "unwinder.h"

#include "internal/dwarf/cfi.h"

struct lp_frame_state {
	const struct lp_arch *arch;
	uint64_t registers[LP_MAX_REGISTERS];
	uint64_t known; /* a bit for each register */
	struct lp_bytes stack;
	uint64_t stack_address; /* of the dump's first byte */
};

static inline bool lp_frame_knows(const struct lp_frame_state *state, uint64_t number)
{
	return number < LP_MAX_REGISTERS && (state->known >> number & 1);
}

/* The innermost frame. False if the dump lacks the program counter or the stack pointer. */
bool lp_frame_from_dump(const struct lp_stack_dump *dump, struct lp_frame_state *state);

enum lp_unwind_step { LP_STEP_TAKEN, LP_STEP_OUTERMOST, LP_STEP_FAILED };

/* Turns a frame's state into its caller's. */
enum lp_unwind_step lp_frame_step(struct lp_frame_state *state, const struct lp_cfi_row *row);
