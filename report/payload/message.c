/* A probe's message, filled in from a hit's fields. */
#include "internal/report/hit.h"

#include "internal/base/escape.h"

static const char *pattern_of(const struct lp_hit *hit)
{
	return hit->event->probe ? hit->event->probe->message : NULL;
}

/* Gives the next field's name, and its length, or NULL. What comes before it is added to the text. */
static const char *next_name(const char **pattern, size_t *length, struct lp_text *out)
{
	for (const char *at = *pattern; *at; at += 1 + (*at == '{')) {
		if (*at == '{' && at[1] != '{') {
			*length = strcspn(++at, "}");
			*pattern = at + *length + (at[*length] != 0);
			return at;
		}
		if (out)
			lp_text_char(out, *at);
	}
	return NULL;
}

static bool has_name(const struct lp_value *field, const char *name, size_t length)
{
	return strlen(field->name) == length && memcmp(field->name, name, length) == 0;
}

static void add_value(struct lp_text *out, const struct lp_value *value)
{
	if (value->kind == LP_VALUE_STRING || value->kind == LP_VALUE_ENUM) {
		lp_text_bytes(out, value->text, value->length);
		lp_text_add(out, value->is_cut ? "..." : "");
	} else if (value->kind == LP_VALUE_CHAR && value->signed_number >= ' ' && value->signed_number <= '~') {
		lp_text_char(out, (char)value->signed_number);
	} else {
		lp_value_text(out, value);
	}
}

bool lp_hit_message(struct lp_hit *hit, struct lp_text *out)
{
	const char *pattern = pattern_of(hit), *name;
	size_t length;

	while (pattern && (name = next_name(&pattern, &length, out))) {
		const struct lp_value *fields = lp_hit_fields(hit);

		for (size_t i = 0; i < fields->length; i++)
			if (has_name(&fields->items[i], name, length))
				add_value(out, &fields->items[i]);
	}
	return pattern;
}

static bool is_in_message(const char *pattern, const struct lp_value *field)
{
	size_t length;

	for (const char *name; (name = next_name(&pattern, &length, NULL));)
		if (has_name(field, name, length))
			return true;
	return false;
}

void lp_fields_text(struct lp_text *out, const struct lp_value *fields)
{
	for (size_t i = 0; i < fields->length; i++) {
		lp_text_add(out, i ? " " : "");
		lp_text_safef(out, "%s=", fields->items[i].name);
		lp_value_text(out, &fields->items[i]);
	}
}

void lp_hit_values_text(struct lp_text *out, struct lp_hit *hit)
{
	const struct lp_value *fields = lp_hit_fields(hit);
	LP_SCOPED(lp_text) message = { 0 };
	bool has_message = lp_hit_message(hit, &message);

	if (has_message) {
		lp_text_char(out, ' ');
		lp_escape_terminal(out, lp_text_string(&message), message.size);
	}
	for (size_t i = 0; i < fields->length; i++) {
		if (has_message && is_in_message(pattern_of(hit), &fields->items[i]))
			continue;
		lp_text_char(out, ' ');
		lp_fields_text(out, &(struct lp_value){ LP_VALUE_STRUCT, .length = 1, .items = &fields->items[i] });
	}
}
