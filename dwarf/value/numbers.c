/* From the bits of a number to what they mean in its type. */
#include "arithmetic.h"
#include "evaluate.h"

#include "internal/base/map.h"

#include <math.h>

static double extended_real(uint64_t mantissa, uint64_t sign_and_exponent)
{
	enum { EXPONENT_MASK = 0x7fff, BIAS = 16383 + 63 };
	int exponent = (int)(sign_and_exponent & EXPONENT_MASK);
	double magnitude = ldexp((double)mantissa, exponent - BIAS);

	if (exponent == EXPONENT_MASK)
		magnitude = mantissa << 1 ? NAN : INFINITY;
	return sign_and_exponent >> 15 & 1 ? -magnitude : magnitude;
}

static bool finish_float(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *value)
{
	uint64_t bits = value->unsigned_number, high;

	value->is_single = recipe->size == sizeof(float);
	if (!recipe->extra)
		value->real =
			value->is_single ? (union lp_single_bits){ bits }.single : (union lp_real_bits){ bits }.real;
	else if (lp_evaluate(evaluation, recipe->extra, &high))
		value->real = extended_real(bits, high);
	else
		return false;
	return true;
}

/* One that needs more than 64 bits becomes the nearest float, for sums and sorting, with its exact digits for text. */
static bool finish_wide_integer(struct lp_evaluation *evaluation, const struct lp_recipe *recipe,
				struct lp_value *value)
{
	enum { MAX_LENGTH = 40 };
	bool is_signed = recipe->kind == LP_VALUE_SIGNED;
	uint64_t high;

	if (!lp_evaluate(evaluation, recipe->extra, &high))
		return false;
	if (high == (is_signed && value->signed_number < 0 ? UINT64_MAX : 0))
		return true;

	bool is_negative = is_signed && high >> 63;
	unsigned __int128 bits = (unsigned __int128)high << 64 | value->unsigned_number;
	unsigned __int128 magnitude = is_negative ? -bits : bits;
	char *end = LP_ARENA_ARRAY(evaluation->arena, char, MAX_LENGTH + 1) + MAX_LENGTH, *start = end;

	value->kind = LP_VALUE_FLOAT;
	value->real = is_negative ? -(double)magnitude : (double)magnitude;
	for (*end = '\0'; magnitude; magnitude /= 10)
		*--start = (char)('0' + magnitude % 10);
	if (is_negative)
		*--start = '-';
	value->text = start;
	value->length = end - start;
	return true;
}

/* A number that no enumerator has stays a number. */
static void finish_enum(const struct lp_recipe *recipe, struct lp_value *value)
{
	for (size_t i = 0; i < recipe->enumerator_count; i++) {
		if (recipe->enumerators[i].number == value->unsigned_number) {
			value->text = recipe->enumerators[i].name;
			value->length = strlen(value->text);
			value->is_signed = recipe->is_signed;
			return;
		}
	}
	value->kind = recipe->is_signed ? LP_VALUE_SIGNED : LP_VALUE_UNSIGNED;
}

uint64_t lp_number_of_text(const char *text)
{
	return lp_hash(text, strlen(text)) >> 1;
}

static void name_function(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *pointer)
{
	const struct lp_raw_hit *hit = evaluation->hit;

	pointer->text = hit->function_at && pointer->unsigned_number
				? hit->function_at(hit, pointer->unsigned_number, recipe->is_return_address)
				: NULL;
	if (pointer->text) {
		pointer->kind = LP_VALUE_ENUM;
		pointer->length = strlen(pointer->text);
	}
	if (pointer->text && recipe->is_return_address)
		pointer->unsigned_number = lp_number_of_text(pointer->text);
}

bool lp_finish_number(struct lp_evaluation *evaluation, const struct lp_recipe *recipe, struct lp_value *value)
{
	if (recipe->kind == LP_VALUE_FLOAT)
		return finish_float(evaluation, recipe, value);
	if (recipe->extra && (recipe->kind == LP_VALUE_SIGNED || recipe->kind == LP_VALUE_UNSIGNED))
		return finish_wide_integer(evaluation, recipe, value);
	if (recipe->kind == LP_VALUE_ENUM)
		finish_enum(recipe, value);
	else if (recipe->kind == LP_VALUE_BOOL)
		value->unsigned_number = value->unsigned_number != 0;
	else if (recipe->is_function)
		name_function(evaluation, recipe, value);
	return true;
}
