/* Parses log messages and hit conditions, and applies them. */
#include "logpoint.h"

#include "internal/base/escape.h"
#include "internal/base/string.h"

#include <ctype.h>
#include <errno.h>

static const char blanks[] = " \t\r\n", field_prefix[] = "value";

/* The brace that ends an expression, past any in quotes; NULL if there is none. */
static const char *end_of_expression(const char *at)
{
	for (char quote = 0; *at; at++) {
		if (quote && *at == '\\' && at[1])
			at++;
		else if (*at == quote)
			quote = 0;
		else if (!quote && (*at == '"' || *at == '\''))
			quote = *at;
		else if (!quote && *at == '}')
			return at;
	}
	return NULL;
}

static const char *trimmed(struct lp_arena *arena, const char *start, const char *end)
{
	start += strspn(start, blanks);
	while (end > start && strchr(blanks, end[-1]))
		end--;
	return lp_arena_strndup(arena, start, end - start);
}

struct lp_error *dap_message_parse(const char *text, struct lp_arena *arena, struct dap_message *message)
{
	LP_SCOPED(lp_text) literal = { 0 };

	for (const char *at = text; *at; at++) {
		bool is_escape = at[1] && strchr("{}", at[1]) && (*at == '\\' || *at == at[1]);

		if (is_escape || *at != '{') {
			at += is_escape;
			lp_text_char(&literal, *at);
			continue;
		}
		const char *end = end_of_expression(at + 1), *expression = end ? trimmed(arena, at + 1, end) : "";

		if (!*expression)
			return lp_error_hint(lp_error_new(LP_SYNTAX, "a { in the message needs an expression and a }"),
					     "write {{ for the brace itself");
		LP_PUSH(message, { lp_arena_strdup(arena, lp_text_string(&literal)), expression });
		literal.size = 0;
		at = end;
	}
	LP_PUSH(message, { lp_arena_strdup(arena, lp_text_string(&literal)), NULL });
	return NULL;
}

/* Where :TYPE starts; the end if there is none. The colon of ?: has its question mark before it. */
static size_t start_of_type(const char *expression)
{
	const char *colon = strrchr(expression, ':');
	bool is_type =
		colon && colon > expression && colon[-1] != ':' && !strpbrk(colon, " \"')") && !strchr(expression, '?');

	return is_type ? (size_t)(colon - expression) : strlen(expression);
}

void dap_message_add_arguments(const struct dap_message *message, struct lp_text *spec)
{
	LP_EACH(part, message) {
		if (!part->expression)
			continue;
		int length = (int)start_of_type(part->expression);
		bool is_plain = strspn(part->expression, LP_NAME_CHARACTERS "$") >= (size_t)length;

		lp_text_printf(spec, is_plain ? " %s%td=%.*s%s" : " %s%td=(%.*s)%s", field_prefix,
			       part - message->items, length, part->expression, part->expression + length);
	}
}

static struct lp_value *field_of_part(struct lp_value *fields, size_t count, size_t part)
{
	LP_SCOPED_FREE char *name = lp_format("%s%zu", field_prefix, part);

	for (size_t i = 0; i < count; i++)
		if (strcmp(fields[i].name, name) == 0)
			return &fields[i];
	return NULL;
}

void dap_message_fill(const struct dap_message *message, struct lp_value *fields, size_t count, struct lp_text *out)
{
	LP_EACH(part, message) {
		struct lp_value *value = part->expression ? field_of_part(fields, count, part - message->items) : NULL;

		lp_text_add(out, part->text);
		if (!value)
			continue;
		value->name = part->expression;
		if (value->kind != LP_VALUE_STRING) {
			lp_value_text(out, value);
			continue;
		}
		lp_escape_terminal(out, value->text, value->length);
		lp_text_add(out, value->is_cut ? "..." : "");
	}
}

struct lp_error *dap_hit_condition_parse(const char *text, struct dap_hit_condition *condition)
{
	static const struct {
		const char *sign;
		struct dap_hit_condition meaning;
	} forms[] = {
		{ "==", { .passes_at = true } },
		{ "!=", { .passes_below = true, .passes_above = true } },
		{ "<=", { .passes_below = true, .passes_at = true } },
		{ ">=", { .passes_at = true, .passes_above = true } },
		{ "<", { .passes_below = true } },
		{ ">", { .passes_above = true } },
		{ "=", { .passes_at = true } },
		{ "%", { .is_modulo = true } },
		{ "", { .passes_at = true } },
	};
	const char *at = text + strspn(text, blanks);
	size_t form = 0;
	char *end;

	if (!*at)
		return NULL;
	while (!lp_starts_with(at, forms[form].sign))
		form++;
	at += strlen(forms[form].sign);
	at += strspn(at, blanks);
	*condition = forms[form].meaning;
	condition->is_given = true;
	errno = 0;
	condition->number = strtoull(at, &end, 10);
	if (!isdigit((unsigned char)*at) || errno || end[strspn(end, blanks)] ||
	    (condition->is_modulo && !condition->number))
		return lp_error_hint(lp_error_new(LP_SYNTAX, "'%s' is not a condition on the number of hits", text),
				     "write 5 for the fifth hit alone, >=5 or <5 for a range, or %%5 for every fifth");
	return NULL;
}

bool dap_hit_condition_holds(const struct dap_hit_condition *condition, uint64_t hit_number)
{
	if (!condition->is_given)
		return true;
	if (condition->is_modulo)
		return hit_number % condition->number == 0;
	return hit_number < condition->number	 ? condition->passes_below
	       : hit_number == condition->number ? condition->passes_at
						 : condition->passes_above;
}
