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
		value->real = value->is_single ? lp_single_of(bits) : lp_real_of(bits);
	else if (lp_evaluate(evaluation, recipe->extra, &high))
		value->real = extended_real(bits, high);
	else
		return false;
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
	if (recipe->kind == LP_VALUE_ENUM)
		finish_enum(recipe, value);
	else if (recipe->kind == LP_VALUE_BOOL)
		value->unsigned_number = value->unsigned_number != 0;
	else if (recipe->is_function)
		name_function(evaluation, recipe, value);
	return true;
}
