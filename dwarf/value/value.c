/* Ordering, keying and copying values. */
#include "internal/dwarf/value.h"

#include <math.h>

/* Kinds that compare with each other, in the order in which they sort. */
enum family { NOTHING, NUMBER, STRING, ITEMS, UNAVAILABLE };

static enum family family_of(const struct lp_value *value)
{
	switch (value->kind) {
	case LP_VALUE_UNAVAILABLE:
		return UNAVAILABLE;
	case LP_VALUE_NOTHING:
		return NOTHING;
	case LP_VALUE_STRING:
		return STRING;
	case LP_VALUE_ARRAY:
	case LP_VALUE_STRUCT:
		return ITEMS;
	default:
		return NUMBER;
	}
}

static bool is_negative_integer(const struct lp_value *value)
{
	bool is_signed = value->kind == LP_VALUE_SIGNED || value->kind == LP_VALUE_CHAR ||
			 (value->kind == LP_VALUE_ENUM && value->is_signed);

	return is_signed && value->signed_number < 0;
}

/* A long double holds every 64-bit integer exactly. */
static long double number_of(const struct lp_value *value)
{
	if (value->kind == LP_VALUE_FLOAT)
		return value->real;
	return is_negative_integer(value) ? (long double)value->signed_number : (long double)value->unsigned_number;
}

static int compare_numbers(const struct lp_value *a, const struct lp_value *b)
{
	long double x = number_of(a), y = number_of(b);

	if (isnan(x) || isnan(y))
		return !!isnan(x) - !!isnan(y);
	if (x != y || a->kind != LP_VALUE_FLOAT || b->kind != LP_VALUE_FLOAT || (!a->text && !b->text))
		return LP_COMPARE(x, y);

	/* Integers of 128 bits that round to one float. */
	int order = LP_COMPARE(a->length, b->length) ?: strcmp(a->text ?: "", b->text ?: "");

	return x < 0 ? -order : order;
}

static int compare_content(const struct lp_value *a, const struct lp_value *b)
{
	size_t shared = LP_MIN(a->length, b->length);
	int order = 0;

	if (family_of(a) == STRING)
		order = shared ? memcmp(a->text, b->text, shared) : 0;
	else
		for (size_t i = 0; i < shared && !order; i++)
			order = lp_value_compare(&a->items[i], &b->items[i]);
	if (order)
		return order;
	return a->length != b->length ? LP_COMPARE(a->length, b->length) : a->is_cut - b->is_cut;
}

static int compare_names(const struct lp_value *a, const struct lp_value *b)
{
	int order = 0;

	for (size_t i = 0; i < a->length && !order; i++)
		order = strcmp(a->items[i].name ?: "", b->items[i].name ?: "");
	return order;
}

int lp_value_compare(const struct lp_value *a, const struct lp_value *b)
{
	enum family family = family_of(a);

	if (family != family_of(b))
		return LP_COMPARE(family, family_of(b));
	if (family == UNAVAILABLE || family == NOTHING)
		return 0;

	int order = family == NUMBER ? compare_numbers(a, b) : compare_content(a, b);

	if (!order)
		order = LP_COMPARE(a->kind, b->kind);
	if (!order && family == ITEMS)
		order = compare_names(a, b);
	return order;
}

void lp_value_key(struct lp_text *out, const struct lp_value *value)
{
	enum family family = family_of(value);

	lp_text_char(out, (char)(value->kind << 1 | (family == NUMBER ? is_negative_integer(value) : value->is_cut)));
	if (value->kind == LP_VALUE_FLOAT) {
		double real = isnan(value->real) ? NAN : value->real + 0.0; /* one NaN and one zero */

		lp_text_bytes(out, &real, sizeof(real));
		lp_write_string(out, value->text);
	} else if (family == NUMBER) {
		lp_text_bytes(out, &value->unsigned_number, sizeof(value->unsigned_number));
	} else if (family == STRING) {
		lp_write_uleb(out, value->length);
		lp_text_bytes(out, value->text, value->length);
	} else if (family == ITEMS) {
		lp_write_uleb(out, value->length);
		for (size_t i = 0; i < value->length; i++) {
			lp_write_string(out, value->items[i].name);
			lp_value_key(out, &value->items[i]);
		}
	}
}

bool lp_value_key_says_all(const struct lp_value *value)
{
	bool is_number =
		value->kind == LP_VALUE_SIGNED || value->kind == LP_VALUE_UNSIGNED || value->kind == LP_VALUE_POINTER;

	return !value->is_hex && (is_number ? !value->text && !value->is_cut : value->kind == LP_VALUE_STRING);
}

struct lp_value lp_value_read_key(struct lp_cursor *key)
{
	uint8_t tag = lp_read_u8(key);
	struct lp_value value = { .kind = tag >> 1 };

	if (value.kind != LP_VALUE_STRING) {
		value.unsigned_number = lp_read_u64(key);
		return value;
	}
	value.is_cut = tag & 1;
	value.length = lp_read_uleb(key);
	value.text = (const char *)lp_read_bytes(key, value.length).data;
	return value;
}

struct lp_value lp_value_copy(struct lp_arena *arena, const struct lp_value *value)
{
	struct lp_value copy = *value;

	copy.name = lp_arena_strdup(arena, value->name);
	if (family_of(value) == ITEMS) {
		struct lp_value *items = LP_ARENA_ARRAY(arena, struct lp_value, value->length);

		for (size_t i = 0; i < value->length; i++)
			items[i] = lp_value_copy(arena, &value->items[i]);
		copy.items = items;
		copy.text = lp_arena_strdup(arena, value->text);
	} else if (value->text) {
		char *text = lp_arena_alloc(arena, value->length + 1, 1);

		copy.text = memcpy(text, value->text, value->length);
	}
	return copy;
}
