/* What the registers and memory were at one instruction, told by what they are at another on a straight way. */
#pragma once

#include "internal/dwarf/fetch.h"
#include "internal/dwarf/stretches.h"

/* The low bits of a register are those of what `source` first held, plus a number. With no bits, they are unknown. */
struct lp_held_value {
	uint8_t bits, source;
	int64_t addend;
};

struct lp_rewind {
	struct lp_code *code;
	const struct lp_arch *arch;
	const struct lp_node *start;
	bool is_early; /* the probe is at the start of the way, and its terms speak of the end; else the reverse */
	struct lp_held_value registers[LP_MAX_REGISTERS];
	bool has_pushed;  /* below where the stack pointer first was */
	bool has_barrier; /* any other access that no read may pass */
};

struct lp_rewind lp_rewind_start(struct lp_code *code, const struct lp_arch *arch, const struct lp_node *start,
				 bool is_early);

/* Takes in the next instruction, which is a plain one. */
void lp_rewind_cross(struct lp_rewind *rewind, const struct lp_node *node);

/* Each replaces a term, which may be NULL, by one that gives the same at the probe. False if there is none. */
bool lp_rewind_term(const struct lp_rewind *rewind, struct lp_arena *arena, const struct lp_term **term);
bool lp_rewind_fetch(const struct lp_rewind *rewind, struct lp_arena *arena, struct lp_fetch *fetch);
