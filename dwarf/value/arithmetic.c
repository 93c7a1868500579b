/* The operators of terms, on numbers. */
#include "arithmetic.h"

unsigned int lp_term_operand_count(enum lp_term_kind kind)
{
	if (kind == LP_TERM_SELECT || kind == LP_TERM_SHOWS_PAGE)
		return 3;
	if (kind == LP_TERM_LOAD || kind == LP_TERM_STRING_EQUAL || kind == LP_TERM_STRING_GLOB ||
	    kind == LP_TERM_CARRIED || kind == LP_TERM_WALK ||
	    (kind >= LP_TERM_REAL_FROM_SIGNED && kind <= LP_TERM_REAL_TO_SINGLE))
		return 1;
	return kind >= LP_TERM_ADD && kind != LP_TERM_VARIABLE && kind != LP_TERM_CONTEXT && kind != LP_TERM_VECTOR ? 2
														    : 0;
}

bool lp_term_is_arithmetic(enum lp_term_kind kind)
{
	return (kind >= LP_TERM_ADD && kind <= LP_TERM_LESS_EQUAL_UNSIGNED) ||
	       (kind >= LP_TERM_REAL_ADD && kind <= LP_TERM_REAL_TO_SINGLE);
}

static uint64_t bits_of(double real)
{
	return (union lp_real_bits){ .real = real }.bits;
}

static double real_of(uint64_t bits)
{
	return (union lp_real_bits){ bits }.real;
}

static uint64_t compute_real(enum lp_term_kind kind, uint64_t a, uint64_t b)
{
	double x = real_of(a), y = real_of(b);

	switch (kind) {
	case LP_TERM_REAL_ADD:
		return bits_of(x + y);
	case LP_TERM_REAL_SUBTRACT:
		return bits_of(x - y);
	case LP_TERM_REAL_MULTIPLY:
		return bits_of(x * y);
	case LP_TERM_REAL_DIVIDE:
		return bits_of(x / y);
	case LP_TERM_REAL_EQUAL:
		return x == y;
	case LP_TERM_REAL_LESS:
		return x < y;
	case LP_TERM_REAL_LESS_EQUAL:
		return x <= y;
	case LP_TERM_REAL_FROM_SIGNED:
		return bits_of((double)(int64_t)a);
	case LP_TERM_REAL_FROM_UNSIGNED:
		return bits_of((double)a);
	case LP_TERM_REAL_FROM_SINGLE:
		return bits_of((union lp_single_bits){ a }.single);
	case LP_TERM_REAL_TO_SIGNED:
		return (int64_t)x;
	default:
		return (union lp_single_bits){ .single = (float)x }.bits;
	}
}

static uint64_t compute_integer(enum lp_term_kind kind, uint64_t a, uint64_t b)
{
	int64_t x = (int64_t)a, y = (int64_t)b;

	switch (kind) {
	case LP_TERM_ADD:
		return a + b;
	case LP_TERM_SUBTRACT:
		return a - b;
	case LP_TERM_MULTIPLY:
		return a * b;
	case LP_TERM_DIVIDE_SIGNED:
		return y == -1 ? -a : (uint64_t)(x / y); /* INT64_MIN / -1 traps */
	case LP_TERM_DIVIDE_UNSIGNED:
		return a / b;
	case LP_TERM_REMAINDER_SIGNED:
		return y == -1 ? 0 : x % y;
	case LP_TERM_REMAINDER_UNSIGNED:
		return a % b;
	case LP_TERM_BIT_AND:
		return a & b;
	case LP_TERM_BIT_OR:
		return a | b;
	case LP_TERM_BIT_XOR:
		return a ^ b;
	case LP_TERM_SHIFT_LEFT:
		return b > 63 ? 0 : a << b;
	case LP_TERM_SHIFT_RIGHT_SIGNED:
		return x >> LP_MIN(b, 63);
	case LP_TERM_SHIFT_RIGHT_UNSIGNED:
		return b > 63 ? 0 : a >> b;
	case LP_TERM_SIGN_EXTEND:
		return b == 0 || b > 63 ? x : (int64_t)(a << (64 - b)) >> (64 - b);
	case LP_TERM_EQUAL:
		return a == b;
	case LP_TERM_NOT_EQUAL:
		return a != b;
	case LP_TERM_LESS_SIGNED:
		return x < y;
	case LP_TERM_LESS_UNSIGNED:
		return a < b;
	case LP_TERM_LESS_EQUAL_SIGNED:
		return x <= y;
	default:
		return a <= b;
	}
}

bool lp_term_compute(enum lp_term_kind kind, uint64_t a, uint64_t b, uint64_t *ret)
{
	if (kind >= LP_TERM_DIVIDE_SIGNED && kind <= LP_TERM_REMAINDER_UNSIGNED && b == 0)
		return false;
	if (kind == LP_TERM_REAL_TO_SIGNED && !(real_of(a) >= -0x1p63 && real_of(a) < 0x1p63))
		return false;
	*ret = kind >= LP_TERM_REAL_ADD ? compute_real(kind, a, b) : compute_integer(kind, a, b);
	return true;
}
