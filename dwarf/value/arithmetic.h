/* What the operators of terms compute. Folding and recipes share it, so they cannot disagree. */
#pragma once

#include "internal/dwarf/term.h"

/* How many of a, b and c a term of this kind must have. */
unsigned int lp_term_operand_count(enum lp_term_kind kind);

/* Whether it is a function of its operands' numbers alone, and needs them all. */
bool lp_term_is_arithmetic(enum lp_term_kind kind);

/* False when there is no result: a division by zero, or a real that no integer can hold. */
bool lp_term_compute(enum lp_term_kind kind, uint64_t a, uint64_t b, uint64_t *ret);

static inline uint64_t lp_low_bits(unsigned int count)
{
	return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline uint64_t lp_round_up(uint64_t size, uint64_t alignment)
{
	return alignment > 1 ? (size + alignment - 1) / alignment * alignment : size;
}

union lp_real_bits {
	uint64_t bits;
	double real;
};

union lp_single_bits {
	uint32_t bits;
	float single;
};
