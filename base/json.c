/* The pieces of JSON, and the commas between them. */
#include "internal/base/json.h"
#include "internal/base/escape.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

void lp_json_key(struct lp_text *out, const char *key)
{
	char last = out->size ? out->data[out->size - 1] : '\n';

	if (last != '{' && last != '[' && last != ':' && last != ',' && last != '\n')
		lp_text_char(out, ',');
	if (key) {
		lp_escape_json(out, key, strlen(key));
		lp_text_char(out, ':');
	}
}

static void add_literal(struct lp_text *out, const char *key, const char *literal)
{
	lp_json_key(out, key);
	lp_text_add(out, literal);
}

void lp_json_open_object(struct lp_text *out, const char *key)
{
	add_literal(out, key, "{");
}

void lp_json_close_object(struct lp_text *out)
{
	lp_text_char(out, '}');
}

void lp_json_open_array(struct lp_text *out, const char *key)
{
	add_literal(out, key, "[");
}

void lp_json_close_array(struct lp_text *out)
{
	lp_text_char(out, ']');
}

void lp_json_string(struct lp_text *out, const char *key, const char *string)
{
	lp_json_key(out, key);
	if (string)
		lp_escape_json(out, string, strlen(string));
	else
		lp_text_add(out, "null");
}

void lp_json_unsigned(struct lp_text *out, const char *key, uint64_t number)
{
	lp_json_key(out, key);
	lp_text_unsigned(out, number);
}

void lp_json_signed(struct lp_text *out, const char *key, int64_t number)
{
	lp_json_key(out, key);
	lp_text_signed(out, number);
}

void lp_json_address(struct lp_text *out, const char *key, uint64_t address)
{
	add_literal(out, key, "\"0x");
	lp_text_hex(out, address);
	lp_text_char(out, '"');
}

void lp_json_bool(struct lp_text *out, const char *key, bool truth)
{
	add_literal(out, key, truth ? "true" : "false");
}

void lp_json_null(struct lp_text *out, const char *key)
{
	add_literal(out, key, "null");
}

void lp_text_double(struct lp_text *out, double number)
{
	char digits[32];

	for (int precision = DBL_DIG; precision <= DBL_DECIMAL_DIG; precision++) {
		snprintf(digits, sizeof(digits), "%.*g", precision, number);
		if (strtod(digits, NULL) == number)
			break;
	}
	lp_text_add(out, isnan(number) ? "nan" : digits);
}

void lp_json_double(struct lp_text *out, const char *key, double number)
{
	const char *quote = isfinite(number) ? "" : "\"";

	add_literal(out, key, quote);
	lp_text_double(out, number);
	lp_text_add(out, quote);
}
