/* Values as text and as JSON. */
#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/dwarf/value.h"

#include <float.h>
#include <stdio.h>

double lp_value_real(const struct lp_value *value)
{
	for (int digits = FLT_DIG; value->is_single && digits <= FLT_DECIMAL_DIG; digits++) {
		char text[32];

		snprintf(text, sizeof(text), "%.*g", digits, value->real);
		if (strtof(text, NULL) == (float)value->real)
			return strtod(text, NULL);
	}
	return value->real;
}

static void hex_text(struct lp_text *out, uint64_t number)
{
	lp_text_add(out, "0x");
	lp_text_hex(out, number);
}

static void real_text(struct lp_text *out, const struct lp_value *value)
{
	if (value->text)
		lp_text_bytes(out, value->text, value->length);
	else
		lp_text_double(out, lp_value_real(value));
}

static void char_text(struct lp_text *out, int64_t code)
{
	if (code < ' ' || code > '~' || code == '\'' || code == '\\') {
		lp_text_signed(out, code);
		return;
	}
	lp_text_bytes(out, (char[]){ '\'', (char)code, '\'' }, 3);
}

/* False, with nothing written, unless all of them can be read. */
static bool bytes_text(struct lp_text *out, const struct lp_value *value)
{
	LP_SCOPED(lp_text) bytes = { 0 };

	for (size_t i = 0; i < value->length; i++) {
		uint64_t byte = value->items[i].unsigned_number;

		if (value->items[i].kind == LP_VALUE_UNAVAILABLE || byte > '~' ||
		    (byte < ' ' && byte != '\n' && byte != '\r' && byte != '\t'))
			return false;
		lp_text_char(&bytes, (char)byte);
	}
	lp_text_char(out, 'b');
	lp_escape_quoted(out, bytes.data, bytes.size);
	if (value->is_cut)
		lp_text_add(out, "...");
	return true;
}

static void item_text(struct lp_text *out, const struct lp_value *whole, const struct lp_value *item)
{
	if (whole->is_map && whole->kind == LP_VALUE_ARRAY) {
		lp_value_text(out, item->items);
		lp_text_add(out, ": ");
		item = &item->items[1];
	} else if (whole->is_map) {
		lp_escape_quoted(out, item->name, strlen(item->name));
		lp_text_add(out, ": ");
	} else if (whole->kind == LP_VALUE_STRUCT && item->name) {
		lp_text_safe(out, item->name);
		lp_text_char(out, '=');
	}
	lp_value_text(out, item);
}

static void items_text(struct lp_text *out, const struct lp_value *value)
{
	bool is_list = value->kind == LP_VALUE_ARRAY && !value->is_map;

	if (value->is_bytes && value->length && bytes_text(out, value))
		return;
	if (value->text)
		lp_text_safe(out, value->text);
	lp_text_char(out, is_list ? '[' : '{');
	for (size_t i = 0; i < value->length; i++) {
		if (i)
			lp_text_add(out, ", ");
		item_text(out, value, &value->items[i]);
	}
	if (value->is_cut)
		lp_text_add(out, value->length ? ", ..." : "...");
	lp_text_char(out, is_list ? ']' : '}');
}

void lp_value_text(struct lp_text *out, const struct lp_value *value)
{
	switch (value->kind) {
	case LP_VALUE_UNAVAILABLE:
		lp_text_char(out, '<');
		if (value->length)
			lp_escape_terminal(out, value->text, value->length);
		else
			lp_text_add(out, "unavailable");
		lp_text_char(out, '>');
		break;
	case LP_VALUE_NOTHING:
		lp_text_add(out, "null");
		break;
	case LP_VALUE_SIGNED:
		lp_text_signed(out, value->signed_number);
		break;
	case LP_VALUE_UNSIGNED:
		if (value->is_hex)
			hex_text(out, value->unsigned_number);
		else
			lp_text_unsigned(out, value->unsigned_number);
		break;
	case LP_VALUE_BOOL:
		lp_text_add(out, value->unsigned_number ? "true" : "false");
		break;
	case LP_VALUE_CHAR:
		char_text(out, value->signed_number);
		break;
	case LP_VALUE_POINTER:
		hex_text(out, value->unsigned_number);
		break;
	case LP_VALUE_ENUM:
		lp_escape_terminal(out, value->text, value->length);
		break;
	case LP_VALUE_FLOAT:
		real_text(out, value);
		break;
	case LP_VALUE_STRING:
		lp_escape_quoted(out, value->text, value->length);
		if (value->is_cut)
			lp_text_add(out, "...");
		break;
	case LP_VALUE_ARRAY:
	case LP_VALUE_STRUCT:
		items_text(out, value);
		break;
	}
}

static void string_json(struct lp_text *out, const char *key, const struct lp_value *value)
{
	lp_json_key(out, key);
	lp_escape_json(out, value->text, value->length);
	if (value->is_cut) {
		out->size--; /* the mark goes inside the closing quote, so that nobody takes the part for the whole */
		lp_text_add(out, "...\"");
	}
}

static void real_json(struct lp_text *out, const char *key, const struct lp_value *value)
{
	if (!value->text) {
		lp_json_double(out, key, lp_value_real(value));
		return;
	}
	lp_json_key(out, key);
	lp_text_bytes(out, value->text, value->length);
}

void lp_value_json(struct lp_text *out, const char *key, const struct lp_value *value)
{
	switch (value->kind) {
	case LP_VALUE_UNAVAILABLE:
	case LP_VALUE_NOTHING:
		lp_json_null(out, key);
		break;
	case LP_VALUE_SIGNED:
	case LP_VALUE_CHAR:
		lp_json_signed(out, key, value->signed_number);
		break;
	case LP_VALUE_UNSIGNED:
		lp_json_unsigned(out, key, value->unsigned_number);
		break;
	case LP_VALUE_BOOL:
		lp_json_bool(out, key, value->unsigned_number);
		break;
	case LP_VALUE_POINTER:
		lp_json_address(out, key, value->unsigned_number);
		break;
	case LP_VALUE_FLOAT:
		real_json(out, key, value);
		break;
	case LP_VALUE_ENUM:
	case LP_VALUE_STRING:
		string_json(out, key, value);
		break;
	case LP_VALUE_ARRAY:
		lp_json_open_array(out, key);
		for (size_t i = 0; i < value->length; i++)
			lp_value_json(out, NULL, &value->items[i]);
		lp_json_close_array(out);
		break;
	case LP_VALUE_STRUCT:
		lp_json_open_object(out, key);
		for (size_t i = 0; i < value->length; i++)
			lp_value_json(out, value->items[i].name ?: "", &value->items[i]);
		lp_json_close_object(out);
		break;
	}
}
