/* A place in a spec's text, shared by the parts of its parser. */
#pragma once

#include "internal/base/string.h"
#include "internal/probe/spec.h"

#include <string.h>

#define BLANKS " \t\r\n"
#define DIGITS "0123456789"

struct spec_parser {
	struct lp_spec *spec;
	const char *at; /* in spec->text */
};

static inline size_t column_of(const struct spec_parser *parser, const char *at)
{
	return at - parser->spec->text + 1;
}

static inline bool is_one_of(char character, const char *set)
{
	return character && strchr(set, character);
}

static inline bool ends_word(char character)
{
	return !character || strchr(BLANKS, character);
}

static inline bool take(struct spec_parser *parser, const char *wanted)
{
	if (!lp_starts_with(parser->at, wanted))
		return false;
	parser->at += strlen(wanted);
	return true;
}

/* The next bytes, as a string that lives as long as the spec. */
static inline const char *take_text(struct spec_parser *parser, size_t length)
{
	parser->at += length;
	return lp_arena_strndup(&parser->spec->arena, parser->at - length, length);
}

#define SYNTAX_ERROR(parser, where, ...) lp_error_at(LP_SYNTAX, column_of(parser, where), __VA_ARGS__)

/* Decimal, or hexadecimal after 0x. `what` names the number in errors: "a line number". */
struct lp_error *lp_spec_number(struct spec_parser *parser, const char *what, uint64_t limit, uint64_t *ret);

/* The length of the function or file name that starts the text. */
size_t lp_spec_name_length(const char *text);

struct lp_error *lp_spec_point(struct spec_parser *parser);
struct lp_error *lp_spec_argument(struct spec_parser *parser);
struct lp_error *lp_spec_message(struct spec_parser *parser);

/* [NAME=]VALUE[:TYPE]. In a message, a brace ends it, and blanks do not. */
struct lp_error *lp_spec_value(struct spec_parser *parser, bool is_in_message, struct lp_argument *argument);
