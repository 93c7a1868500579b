/* The conditions of x86-64's branches. */
#include "x86_64.h"

/* The states in which each flag is set. */
#define CARRY 0xaaaaaaaaU
#define PARITY 0xccccccccU
#define ZERO 0xf0f0f0f0U
#define SIGN 0xff00ff00U
#define OVERFLOWED 0xffff0000U

/* An opcode ends in three bits that choose a condition, and one that negates it. */
static uint32_t taking(struct lp_bytes branch)
{
	enum { SHORT_BRANCH = 0x70, ESCAPE = 0x0f, LONG_BRANCH = 0x80 };
	static const uint32_t conditions[] = {
		OVERFLOWED, CARRY, ZERO, CARRY | ZERO, SIGN, PARITY, SIGN ^ OVERFLOWED, ZERO | (SIGN ^ OVERFLOWED),
	};
	struct lp_cursor cursor = { .rest = branch };
	uint8_t first = lp_read_u8(&cursor), opcode = first == ESCAPE ? lp_read_u8(&cursor) : first;
	uint32_t states = conditions[opcode >> 1 & 7];

	if ((opcode & 0xf0) != (first == ESCAPE ? LONG_BRANCH : SHORT_BRANCH))
		return 0;
	return opcode & 1 ? ~states : states;
}

const struct lp_flags lp_flags_x86_64 = { .context_offset = 144, .bits = { 0, 2, 6, 7, 11 }, .taking = taking };
