/* Where names and numbers end. C++, Rust and Go names hold characters that also separate the parts of a point. */
#include "parser.h"

#include <errno.h>

/* Past the bracket that closes the one at `open`, or NULL if none does. */
static const char *skip_brackets(const char *open)
{
	size_t depth = 0;

	for (const char *at = open; *at; at++) {
		if ((at[0] == '\\' && at[1]) || (at[0] == '-' && at[1] == '>'))
			at++;
		else if (is_one_of(*at, "<([{"))
			depth++;
		else if (is_one_of(*at, ">)]}") && --depth == 0)
			return at + 1;
	}
	return NULL;
}

/* A plus is an offset's unless it is doubled, as in c++/12/vector. */
static bool ends_name(const char *name, const char *at)
{
	if (*at == '+')
		return is_one_of(at[1], DIGITS) || (at[1] != '+' && (at == name || at[-1] != '+'));
	return ends_word(*at) || is_one_of(*at, ":;@%");
}

static bool starts_operator(const char *name, const char *at)
{
	return lp_starts_with(at, "operator") && (at == name || !is_one_of(at[-1], LP_NAME_CHARACTERS));
}

static bool starts_word(const char *text, const char *word)
{
	return lp_starts_with(text, word) && !is_one_of(text[strlen(word)], LP_NAME_CHARACTERS);
}

static const char *skip_operator(const char *name, const char *at)
{
	bool is_member = at > name && at[-1] == ':';

	at += strlen("operator");
	/* A conversion, new or delete. In C, "operator" may be a whole name, and the next word an argument. */
	if (*at == ' ' && (is_member || starts_word(at + 1, "new") || starts_word(at + 1, "delete")))
		return at + 1;
	for (; is_one_of(*at, "<>=+-%"); at++)
		if ((*at == '+' && is_one_of(at[1], DIGITS)) || lp_starts_with(at, "%return"))
			break;
	return at;
}

size_t lp_spec_name_length(const char *text)
{
	const char *at = text;

	for (;;) {
		if ((at[0] == '\\' && at[1]) || (at[0] == ':' && at[1] == ':'))
			at += 2;
		else if (at > text && at[-1] == ')' && starts_word(at, " const"))
			at += strlen(" const");
		else if (ends_name(text, at))
			return at - text;
		else if (starts_operator(text, at))
			at = skip_operator(text, at);
		else if (is_one_of(*at, "<([{"))
			at = skip_brackets(at) ?: at + 1;
		else
			at++;
	}
}

struct lp_error *lp_spec_number(struct spec_parser *parser, const char *what, uint64_t limit, uint64_t *ret)
{
	const char *start = parser->at;
	bool is_hex = take(parser, "0x") || take(parser, "0X");
	size_t length = strspn(parser->at, is_hex ? DIGITS "abcdefABCDEF" : DIGITS);

	if (!length || is_one_of(parser->at[length], LP_NAME_CHARACTERS))
		return SYNTAX_ERROR(parser, start, "expected %s", what);
	errno = 0;
	*ret = strtoull(parser->at, NULL, is_hex ? 16 : 10);
	if (errno || *ret > limit)
		return SYNTAX_ERROR(parser, start, "this is too large for %s", what);
	parser->at += length;
	return NULL;
}
