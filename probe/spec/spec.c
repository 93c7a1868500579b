/* A spec as a whole: its event name, its point, its arguments and its condition. */
#include "parser.h"

/* The '=' that ends [GROUP:]NAME, unless the first one belongs to a pattern or to a C++ operator. */
static const char *find_naming(const char *text)
{
	const char *equals = text + strcspn(text, "=;\\<(" BLANKS), *word_end = equals;

	if (*equals != '=')
		return NULL;
	while (word_end > text && is_one_of(word_end[-1], "+-*/%^&|!>"))
		word_end--;
	const char *word = word_end - LP_MIN((size_t)(word_end - text), strlen("operator"));
	bool is_operator = lp_starts_with(word, "operator") && (word == text || word[-1] == ':');

	return is_operator ? NULL : equals;
}

static struct lp_error *parse_identifier(struct spec_parser *parser, const char *what, const char *ends,
					 const char **ret)
{
	size_t length = strspn(parser->at, LP_NAME_CHARACTERS);

	if (is_one_of(*parser->at, ends))
		return SYNTAX_ERROR(parser, parser->at, "the %s name is empty", what);
	if (is_one_of(*parser->at, DIGITS))
		return SYNTAX_ERROR(parser, parser->at, "the %s name cannot start with a digit", what);
	if (!is_one_of(parser->at[length], ends))
		return SYNTAX_ERROR(parser, parser->at + length,
				    "the %s name can hold only letters, digits and underscores", what);
	*ret = take_text(parser, length);
	parser->at++;
	return NULL;
}

static struct lp_error *parse_naming(struct spec_parser *parser)
{
	const char *equals = find_naming(parser->at);

	if (!equals)
		return NULL;
	if (parser->at + strcspn(parser->at, ":/") < equals)
		LP_TRY(parse_identifier(parser, "group", ":/", &parser->spec->group));
	return parse_identifier(parser, "event", "=", &parser->spec->name);
}

/* False at the end of the text. */
static bool skip_blanks(struct spec_parser *parser)
{
	parser->at += strspn(parser->at, BLANKS);
	return *parser->at;
}

static bool starts_condition(const char *word)
{
	return lp_starts_with(word, "if") && (ends_word(word[2]) || is_one_of(word[2], "(!"));
}

static struct lp_error *parse_condition(struct spec_parser *parser)
{
	struct lp_spec *spec = parser->spec;

	spec->arguments_end = parser->at - spec->text;
	take(parser, "if");
	if (!skip_blanks(parser))
		return SYNTAX_ERROR(parser, parser->at, "expected a condition after 'if'");
	size_t position = parser->at - spec->text;

	return lp_parse_condition(spec->text, &position, &spec->arena, &spec->condition);
}

static struct lp_error *parse_spec(struct spec_parser *parser)
{
	if (strlen(parser->at) > LP_MAX_SPEC_LENGTH)
		return SYNTAX_ERROR(parser, parser->at + LP_MAX_SPEC_LENGTH,
				    "the spec is longer than the limit of %d bytes", LP_MAX_SPEC_LENGTH);
	if (!skip_blanks(parser))
		return lp_error_hint(SYNTAX_ERROR(parser, parser->at, "the spec is empty"),
				     "name a function or a line, then variables: 'main:3 argc'");
	LP_TRY(parse_naming(parser));
	if (!skip_blanks(parser))
		return SYNTAX_ERROR(parser, parser->at, "expected a function or a line after the event's name");
	LP_TRY(lp_spec_point(parser));
	while (skip_blanks(parser)) {
		if (starts_condition(parser->at))
			return parse_condition(parser);
		LP_TRY(*parser->at == '"' ? lp_spec_message(parser) : lp_spec_argument(parser));
	}
	return NULL;
}

struct lp_error *lp_spec_parse(const char *text, struct lp_spec **ret)
{
	LP_SCOPED(lp_spec) *spec = LP_NEW(struct lp_spec);

	spec->text = lp_arena_strdup(&spec->arena, text);
	spec->arguments_end = strlen(text);
	struct spec_parser parser = { spec, spec->text };

	LP_TRY(lp_error_subject(parse_spec(&parser), text));
	*ret = LP_TAKE(spec);
	return NULL;
}

void lp_spec_free(struct lp_spec *spec)
{
	if (!spec)
		return;
	LP_RELEASE(&spec->arguments);
	lp_arena_release(&spec->arena);
	free(spec);
}
