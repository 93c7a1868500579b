/* The conditions of arm64's branches. */
#include "encoding.h"

/* The states in which each flag is set. There are only four, so the last counts twice. */
#define OVERFLOWED 0xaaaaaaaaU
#define CARRY 0xccccccccU
#define ZERO 0xf0f0f0f0U
#define NEGATIVE 0xff00ff00U

/* b.cond ends in three bits that choose a condition, and one that negates it. */
static uint32_t taking(struct lp_bytes branch)
{
	enum { ALWAYS = 7 };
	static const uint32_t conditions[ALWAYS] = {
		ZERO,
		CARRY,
		NEGATIVE,
		OVERFLOWED,
		CARRY & ~ZERO,
		~(NEGATIVE ^ OVERFLOWED),
		~(ZERO | (NEGATIVE ^ OVERFLOWED)),
	};
	uint32_t word = word_at(branch), condition = field(word, 1, 3);

	if (!matches(word, 0xff000010, 0x54000000) || condition == ALWAYS)
		return 0;
	return word & 1 ? ~conditions[condition] : conditions[condition];
}

const struct lp_flags lp_flags_arm64 = { .context_offset = 33 * sizeof(uint64_t),
					 .bits = { 28, 29, 30, 31, 31 },
					 .taking = taking };
