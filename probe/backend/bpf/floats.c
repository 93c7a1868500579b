/* Floats of one width are ordered as their signs and magnitudes are, so integers can compare them. */
#include "generator.h"

#include <math.h>

struct width {
	unsigned int bits;
	uint64_t infinity;
};

static const struct width single_width = { 32, 0x7f800000 }, double_width = { 64, 0x7ff0000000000000 };

static const struct lp_term *magnitude(struct lp_arena *arena, const struct lp_term *word, struct width width)
{
	return lp_term_extend(arena, word, width.bits - 1, false);
}

static const struct lp_term *is_a_number(struct lp_arena *arena, const struct lp_term *word, struct width width)
{
	return lp_term_with(arena, LP_TERM_LESS_EQUAL_UNSIGNED, magnitude(arena, word, width), width.infinity);
}

/* The magnitude with the sign, which makes the two zeros one. */
static const struct lp_term *rank(struct lp_arena *arena, const struct lp_term *word, struct width width)
{
	const struct lp_term *size = magnitude(arena, word, width);

	return lp_term_select(arena, lp_term_with(arena, LP_TERM_BIT_AND, word, 1ULL << (width.bits - 1)),
			      lp_term_with(arena, LP_TERM_MULTIPLY, size, -1), size);
}

/*
 * The bits of a single that compares with every single as this operand does; NULL if none is known. A constant between
 * two singles is rounded towards the infinity given, or becomes NaN, which equals nothing.
 */
static const struct lp_term *as_single(struct lp_arena *arena, const struct lp_term *operand, float towards)
{
	double real;
	uint32_t bits;

	if (operand->kind != LP_TERM_CONSTANT)
		return operand->kind == LP_TERM_REAL_FROM_SINGLE ? operand->a : NULL;
	memcpy(&real, &operand->number, sizeof(real));

	float single = (float)real;
	if (single != real && !(towards > 0 && single > real) && !(towards < 0 && single < real))
		single = nextafterf(single, towards);
	memcpy(&bits, &single, sizeof(bits));
	return lp_term_constant(arena, bits);
}

const struct lp_term *lp_compare_floats_as_integers(struct lp_arena *arena, const struct lp_term *term)
{
	static const struct {
		enum lp_term_kind of_reals, of_ranks;
		float b_towards; /* x < 0.1 holds for the same singles as x < the single above 0.1 */
	} ways[] = {
		{ LP_TERM_REAL_EQUAL, LP_TERM_EQUAL, NAN },
		{ LP_TERM_REAL_LESS, LP_TERM_LESS_SIGNED, INFINITY },
		{ LP_TERM_REAL_LESS_EQUAL, LP_TERM_LESS_EQUAL_SIGNED, -INFINITY },
	};

	for (size_t i = 0; i < LP_COUNT(ways); i++) {
		if (term->kind != ways[i].of_reals)
			continue;

		bool is_single = term->a->kind == LP_TERM_REAL_FROM_SINGLE || term->b->kind == LP_TERM_REAL_FROM_SINGLE;
		struct width width = is_single ? single_width : double_width;
		const struct lp_term *a = is_single ? as_single(arena, term->a, -ways[i].b_towards) : term->a;
		const struct lp_term *b = is_single ? as_single(arena, term->b, ways[i].b_towards) : term->b;
		if (!a || !b)
			return NULL;

		const struct lp_term *result = lp_term_binary(
			arena, LP_TERM_BIT_AND,
			lp_term_binary(arena, LP_TERM_BIT_AND, is_a_number(arena, a, width),
				       is_a_number(arena, b, width)),
			lp_term_binary(arena, ways[i].of_ranks, rank(arena, a, width), rank(arena, b, width)));
		return result->kind == LP_TERM_UNKNOWN ? NULL : result;
	}
	return NULL;
}
