/* A spec's arguments: [NAME=]EXPRESSION[:TYPE], $params, $vars, and the kernel's own fetch syntax. */
#include "parser.h"

enum { MAX_ARRAY_LENGTH = 64 };

static struct lp_error *expect(struct spec_parser *parser, const char *wanted)
{
	return take(parser, wanted) ? NULL : SYNTAX_ERROR(parser, parser->at, "expected '%s'", wanted);
}

static struct lp_error *skip_name(struct spec_parser *parser, const char *what)
{
	size_t length = strspn(parser->at, LP_NAME_CHARACTERS ".");

	parser->at += length;
	return length ? NULL : SYNTAX_ERROR(parser, parser->at, "expected %s", what);
}

static struct lp_error *skip_number(struct spec_parser *parser, const char *what)
{
	uint64_t number;

	return lp_spec_number(parser, what, UINT64_MAX, &number);
}

static bool take_sign(struct spec_parser *parser)
{
	return take(parser, "+") || take(parser, "-");
}

/* tracefs splits its input at blanks, semicolons and comment signs, and knows no way to quote them. */
static struct lp_error *skip_constant(struct spec_parser *parser)
{
	if (!take(parser, "\"")) {
		take_sign(parser);
		return skip_number(parser, "a number or a quoted string after the backslash");
	}
	while (*parser->at > ' ' && *parser->at < 0x7f && !is_one_of(*parser->at, "\"#;:="))
		parser->at++;
	if (!take(parser, "\""))
		return lp_error_hint(SYNTAX_ERROR(parser, parser->at, "expected the closing quote"),
				     "the kernel takes no blank, '#', ';', ':' or '=' in a constant string");
	return NULL;
}

static struct lp_error *skip_operand(struct spec_parser *parser)
{
	if (take(parser, "%"))
		return skip_name(parser, "a register after '%'");
	if (take(parser, "$"))
		return skip_name(parser, "a name after '$'");
	if (take(parser, "\\"))
		return skip_constant(parser);
	if (!take(parser, "@"))
		return lp_error_hint(SYNTAX_ERROR(parser, parser->at, "expected a register, a '$' name or an address"),
				     "the kernel's fetches look like %%di, +8(%%si), $stack2 and @symbol");
	if (*parser->at != '+')
		LP_TRY(skip_name(parser, "a symbol or an address after '@'"));
	return take_sign(parser) ? skip_number(parser, "an offset in bytes") : NULL;
}

static struct lp_error *skip_fetch(struct spec_parser *parser)
{
	size_t depth = 0;

	for (; take_sign(parser); depth++) {
		take(parser, "u");
		LP_TRY(skip_number(parser, "an offset in bytes"));
		LP_TRY(expect(parser, "("));
	}
	LP_TRY(skip_operand(parser));
	for (; depth; depth--)
		LP_TRY(expect(parser, ")"));
	return NULL;
}

static bool take_word(struct spec_parser *parser, const char *word)
{
	return strspn(parser->at + 1, LP_NAME_CHARACTERS) + 1 == strlen(word) && take(parser, word);
}

static struct lp_error *skip_bitfield(struct spec_parser *parser)
{
	const char *start = parser->at++;
	uint64_t width, shift, container;

	LP_TRY(lp_spec_number(parser, "a width in bits", 64, &width));
	LP_TRY(expect(parser, "@"));
	LP_TRY(lp_spec_number(parser, "a shift in bits", 64, &shift));
	LP_TRY(expect(parser, "/"));
	LP_TRY(lp_spec_number(parser, "a size in bits", 64, &container));
	if (!width || width + shift > container || container < 8 || (container & (container - 1)))
		return SYNTAX_ERROR(parser, start, "a bitfield must lie within 8, 16, 32 or 64 bits");
	return NULL;
}

static struct lp_error *skip_element_type(struct spec_parser *parser)
{
	static const char *const types[] = { "u8",	"u16",	"u32", "u64", "s8",	"s16",	 "s32", "s64",
					     "x8",	"x16",	"x32", "x64", "u",	"s",	 "x",	"string",
					     "ustring", "char", "f32", "f64", "symbol", "symstr" };

	if (ends_word(*parser->at))
		return SYNTAX_ERROR(parser, parser->at, "expected a type after ':'");
	if (parser->at[0] == 'b' && is_one_of(parser->at[1], DIGITS))
		return skip_bitfield(parser);
	for (size_t i = 0; i < LP_COUNT(types); i++)
		if (take_word(parser, types[i]))
			return NULL;
	return lp_error_hint(SYNTAX_ERROR(parser, parser->at, "there is no type '%.*s'",
					  (int)strcspn(parser->at, BLANKS), parser->at),
			     "types: u, s or x with 8, 16, 32, 64 or no size; f32; f64; char; string; ustring; "
			     "bWIDTH@SHIFT/SIZE; TYPE[COUNT]");
}

static struct lp_error *parse_type(struct spec_parser *parser, struct lp_argument *argument)
{
	const char *start = parser->at;
	uint64_t count;

	LP_TRY(skip_element_type(parser));
	if (take(parser, "[")) {
		const char *count_at = parser->at;

		LP_TRY(lp_spec_number(parser, "the number of elements", UINT64_MAX, &count));
		if (!count || count > MAX_ARRAY_LENGTH)
			return SYNTAX_ERROR(parser, count_at, "an array holds 1 to %d elements", MAX_ARRAY_LENGTH);
		LP_TRY(expect(parser, "]"));
	}
	argument->type = lp_arena_strndup(&parser->spec->arena, start, parser->at - start);
	argument->type_column = column_of(parser, start);
	return NULL;
}

static struct lp_error *parse_field_name(struct spec_parser *parser, struct lp_argument *argument)
{
	const char *start = parser->at;
	size_t length = strspn(start, LP_NAME_CHARACTERS);

	if (start[length] != '=' || start[length + 1] == '=')
		return NULL;
	if (!length)
		return SYNTAX_ERROR(parser, start, "the field name is empty");
	if (is_one_of(*start, DIGITS))
		return SYNTAX_ERROR(parser, start, "the field name cannot start with a digit");
	argument->name = take_text(parser, length);
	parser->at++;
	LP_EACH(earlier, &parser->spec->arguments)
		if (earlier->name && strcmp(earlier->name, argument->name) == 0)
			return SYNTAX_ERROR(parser, start, "two fields are named '%s'", argument->name);
	return ends_word(*parser->at) ? SYNTAX_ERROR(parser, parser->at, "expected a variable after '='") : NULL;
}

static bool starts_fetch(struct spec_parser parser)
{
	if (!take_sign(&parser))
		return is_one_of(*parser.at, "%@\\$") && !lp_is_expression_word(parser.at);
	take(&parser, "u");
	return is_one_of(*parser.at, DIGITS) || ends_word(*parser.at);
}

static struct lp_error *parse_value(struct spec_parser *parser, bool is_in_message, struct lp_argument *argument)
{
	struct lp_spec *spec = parser->spec;
	const char *start = parser->at;
	size_t position = start - spec->text;

	if (take_word(parser, "$params")) {
		argument->kind = LP_ARGUMENT_PARAMS;
	} else if (take_word(parser, "$vars")) {
		argument->kind = LP_ARGUMENT_VARS;
	} else if (starts_fetch(*parser)) {
		argument->kind = LP_ARGUMENT_RAW;
		LP_TRY(skip_fetch(parser));
	} else {
		LP_TRY((is_in_message ? lp_parse_enclosed : lp_parse_argument)(spec->text, &position, &spec->arena,
									       &argument->expression));
		parser->at = spec->text + position;
	}
	argument->text = lp_arena_strndup(&spec->arena, start, parser->at - start);
	argument->column = column_of(parser, start);
	return NULL;
}

static struct lp_error *unexpected_text(const struct spec_parser *parser)
{
	struct lp_error *err = SYNTAX_ERROR(parser, parser->at, "unexpected text after the argument");

	if (*parser->at == '@')
		return lp_error_hint(err, "perf's @user and @FILE are not supported; :ustring reads a user string");
	if (is_one_of(*parser->at, "<>=!"))
		return lp_error_hint(err, "a condition follows the word 'if'");
	return lp_error_hint(err, "blanks separate arguments, except in parentheses: gap=(end - start)");
}

struct lp_error *lp_spec_value(struct spec_parser *parser, bool is_in_message, struct lp_argument *argument)
{
	if (parser->spec->arguments.count == LP_MAX_SPEC_ARGUMENTS)
		return SYNTAX_ERROR(parser, parser->at, "a spec takes at most %d arguments", LP_MAX_SPEC_ARGUMENTS);
	LP_TRY(parse_field_name(parser, argument));
	LP_TRY(parse_value(parser, is_in_message, argument));
	return take(parser, ":") ? parse_type(parser, argument) : NULL;
}

struct lp_error *lp_spec_argument(struct spec_parser *parser)
{
	const char *start = parser->at;
	struct lp_argument argument = { .kind = LP_ARGUMENT_EXPRESSION };

	size_t operator_length = strspn(start, "+-*/%&|^<>=!?~");

	if (operator_length && ends_word(start[operator_length]) && parser->spec->arguments.count)
		return lp_error_hint(
			SYNTAX_ERROR(parser, start, "an operator stands between two arguments"),
			"an argument holds blanks in parentheses: gap=(end - start); a condition follows 'if'");
	LP_TRY(lp_spec_value(parser, false, &argument));
	if (!ends_word(*parser->at))
		return unexpected_text(parser);
	if ((argument.kind == LP_ARGUMENT_PARAMS || argument.kind == LP_ARGUMENT_VARS) &&
	    (argument.name || argument.type))
		return SYNTAX_ERROR(parser, start, "%s stands for several fields, so it takes no name and no type",
				    argument.text);
	LP_EACH(earlier, &parser->spec->arguments)
		if (earlier->is_in_message && !argument.name && strcmp(earlier->text, argument.text) == 0 &&
		    strcmp(earlier->type ?: "", argument.type ?: "") == 0)
			return NULL;
	LP_PUSH(&parser->spec->arguments, argument);
	return NULL;
}
