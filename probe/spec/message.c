/* A spec's message: "sold {order->item} for {total}". Each part in braces is an argument, which it shows by name. */
#include "parser.h"

#include "internal/base/text.h"

static bool is_taken(const struct lp_spec *spec, const char *name)
{
	return LP_ANY(argument, &spec->arguments, argument->name && strcmp(argument->name, name) == 0);
}

/* The argument that it is the name of, or that is written the same way. */
static struct lp_argument *twin_of(const struct lp_spec *spec, const struct lp_argument *part)
{
	LP_EACH(argument, &spec->arguments)
		if (!part->name && !part->type && argument->name && !argument->is_in_message &&
		    strcmp(argument->name, part->text) == 0)
			return argument;
	LP_EACH(argument, &spec->arguments)
		if (!part->name && strcmp(argument->text, part->text) == 0 &&
		    strcmp(argument->type ?: "", part->type ?: "") == 0)
			return argument;
	return NULL;
}

static const char *free_name(struct lp_spec *spec, const struct lp_argument *argument)
{
	const char *stem = argument->expression ? lp_expression_name(argument->expression) : NULL;

	if (!stem || stem[strspn(stem, LP_NAME_CHARACTERS)])
		stem = lp_arena_format(&spec->arena, "arg%zu", (size_t)(argument - spec->arguments.items) + 1);

	const char *name = stem;

	for (unsigned int number = 2; is_taken(spec, name); number++)
		name = lp_arena_format(&spec->arena, "%s_%u", stem, number);
	return name;
}

static struct lp_error *parse_part(struct spec_parser *parser, struct lp_text *pattern)
{
	struct lp_spec *spec = parser->spec;
	const char *start = parser->at - 1;
	struct lp_argument part = { .kind = LP_ARGUMENT_EXPRESSION };

	if (*parser->at == '}')
		return lp_error_hint(SYNTAX_ERROR(parser, start, "there is nothing between these braces"),
				     "name the value there: {total}; {{ and }} stand for braces");
	LP_TRY(lp_spec_value(parser, true, &part));
	if (!take(parser, "}"))
		return lp_error_hint(SYNTAX_ERROR(parser, start, "this '{' is never closed"), "{{ stands for a brace");
	if (part.kind == LP_ARGUMENT_PARAMS || part.kind == LP_ARGUMENT_VARS)
		return SYNTAX_ERROR(parser, start + 1, "%s stands for several fields, so it goes outside the message",
				    part.text);

	struct lp_argument *argument = twin_of(spec, &part) ?: LP_PUSH(&spec->arguments, part);

	argument->name = argument->name ?: free_name(spec, argument);
	argument->is_in_message = true;
	lp_text_printf(pattern, "{%s}", argument->name);
	return NULL;
}

static void take_character(struct spec_parser *parser, struct lp_text *pattern)
{
	if (take(parser, "{{") || take(parser, "\\{"))
		lp_text_add(pattern, "{{");
	else if (take(parser, "}}") || take(parser, "\\}"))
		lp_text_char(pattern, '}');
	else if (take(parser, "\\n") || take(parser, "\\t"))
		lp_text_char(pattern, parser->at[-1] == 'n' ? '\n' : '\t');
	else if (take(parser, "\\\"") || take(parser, "\\\\"))
		lp_text_char(pattern, parser->at[-1]);
	else
		lp_text_char(pattern, *parser->at++);
}

struct lp_error *lp_spec_message(struct spec_parser *parser)
{
	const char *start = parser->at++;
	LP_SCOPED(lp_text) pattern = { 0 };

	if (parser->spec->message)
		return SYNTAX_ERROR(parser, start, "a spec has one message at most");
	while (!take(parser, "\"")) {
		if (!*parser->at)
			return SYNTAX_ERROR(parser, start, "this message is never closed");
		if (parser->at[1] != '{' && take(parser, "{"))
			LP_TRY(parse_part(parser, &pattern));
		else
			take_character(parser, &pattern);
	}
	if (!ends_word(*parser->at))
		return SYNTAX_ERROR(parser, parser->at, "unexpected text after the message");
	if (pattern.size && pattern.data[pattern.size - 1] == '\n') /* from the habit of printf() */
		pattern.size--;
	parser->spec->message = lp_arena_strndup(&parser->spec->arena, lp_text_string(&pattern), pattern.size);
	return NULL;
}
