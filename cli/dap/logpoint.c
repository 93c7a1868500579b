/* Turns log messages into those of specs, and applies hit conditions. */
#include "logpoint.h"

#include "internal/base/string.h"

#include <ctype.h>
#include <errno.h>

static const char blanks[] = " \t\r\n";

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

/* Both have the same braces, but outside them an editor's quotes and backslashes are plain text. */
struct lp_error *dap_message_quote(const char *text, struct lp_text *spec)
{
	lp_text_add(spec, " \"");
	for (const char *at = text; *at; at++) {
		bool is_escape = at[1] && strchr("{}", at[1]) && (*at == '\\' || *at == at[1]);

		if (is_escape || *at != '{') {
			at += is_escape;
			lp_text_printf(spec, strchr("{}\"\\", *at) ? "\\%c" : "%c", *at);
			continue;
		}
		const char *start = at + 1 + strspn(at + 1, blanks), *end = at = end_of_expression(start);

		if (!end || end == start)
			return lp_error_hint(lp_error_new(LP_SYNTAX, "a { in the message needs an expression and a }"),
					     "write {{ for the brace itself");
		while (strchr(blanks, end[-1]))
			end--;
		lp_text_printf(spec, "{%.*s}", (int)(end - start), start);
	}
	lp_text_char(spec, '"');
	return NULL;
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
