/* Arguments and conditions, by recursive descent straight over the text. */
#include "literal.h"
#include "operators.h"
#include "type_names.h"

#include "internal/base/string.h"

#include <string.h>

struct parser {
	const char *text;
	size_t start, position;
	struct lp_arena *arena;
	bool skips_blanks; /* a blank ends an argument, except between brackets */
	unsigned int nesting;
};

static const struct {
	const char *word;
	enum lp_expression_kind kind;
} dollar_words[] = {
	{ "$retval", LP_EXPRESSION_RETVAL }, { "$duration", LP_EXPRESSION_DURATION },
	{ "$pid", LP_EXPRESSION_PID },	     { "$tid", LP_EXPRESSION_TID },
	{ "$goid", LP_EXPRESSION_GOID },     { "$caller", LP_EXPRESSION_CALLER },
	{ "$entry", LP_EXPRESSION_ENTRY },   { "$within", LP_EXPRESSION_WITHIN },
};

static struct lp_error *parse_choice(struct parser *parser, const struct lp_expression **ret);

/* Where the next token starts. Blanks are taken only along with a token, so no node's text ends in one. */
static size_t next_position(const struct parser *parser)
{
	return parser->position + (parser->skips_blanks ? strspn(parser->text + parser->position, " \t\r\n") : 0);
}

static const char *next_text(const struct parser *parser)
{
	return parser->text + next_position(parser);
}

static bool take(struct parser *parser, const char *token)
{
	if (!lp_starts_with(next_text(parser), token))
		return false;
	parser->position = next_position(parser) + strlen(token);
	return true;
}

static size_t word_length(const char *text)
{
	size_t length = 0;

	while (is_name_character(text[length]))
		length++;
	return length;
}

static bool is_word(const char *text, const char *word)
{
	return lp_starts_with(text, word) && !is_name_character(text[strlen(word)]);
}

static struct lp_error *mistake(const struct parser *parser, const char *message, const char *hint)
{
	struct lp_error *err = lp_error_at(LP_SYNTAX, next_position(parser) + 1, "%s", message);

	return hint ? lp_error_hint(err, "%s", hint) : err;
}

static struct lp_error *too_deep(size_t column)
{
	return lp_error_at(LP_LIMIT, column, "the expression is nested more than %d deep", LP_MAX_EXPRESSION_DEPTH);
}

/* Makes a node of the text from start to the present position. */
static struct lp_error *finish(struct parser *parser, size_t start, struct lp_expression node,
			       const struct lp_expression **ret)
{
	node.depth = 1 + LP_MAX(node.left ? node.left->depth : 0, node.right ? node.right->depth : 0);
	if (node.depth > LP_MAX_EXPRESSION_DEPTH)
		return too_deep(node.column);
	if (parser->position - parser->start > LP_MAX_EXPRESSION_LENGTH)
		return lp_error_at(LP_LIMIT, node.column, "the expression is longer than %d bytes",
				   LP_MAX_EXPRESSION_LENGTH);
	node.text = lp_arena_strndup(parser->arena, parser->text + start, parser->position - start);
	*ret = lp_arena_copy(parser->arena, &node, sizeof(node));
	return NULL;
}

/* The length of <int> in Pool<int>::size. Only the :: after it tells it from a comparison. */
static size_t template_arguments_length(const char *text)
{
	size_t length = 0;

	for (size_t open = 0; text[length] == '<' || open; length++) {
		if (!text[length] || strchr("=|\"", text[length]))
			return 0;
		open += (text[length] == '<') - (text[length] == '>');
	}
	return lp_starts_with(text + length, "::") ? length : 0;
}

static struct lp_error *parse_name(struct parser *parser, struct lp_expression *node)
{
	static const struct {
		const char *word;
		struct lp_integer_literal value;
	} constants[] = {
		{ "true", { 1, 4, true } },
		{ "false", { 0, 4, true } },
		{ "NULL", { 0, 8, false } },
		{ "nullptr", { 0, 8, false } },
	};
	const char *start = parser->text + parser->position, *end = start + (lp_starts_with(start, "::") ? 2 : 0);

	for (;; end += 2) {
		if (!word_length(end) || isdigit((unsigned char)*end))
			return lp_error_at(LP_SYNTAX, end - parser->text + 1, "expected a name after '::'");
		end += word_length(end);
		end += template_arguments_length(end);
		if (!lp_starts_with(end, "::"))
			break;
	}
	parser->position = end - parser->text;

	const char *name = lp_arena_strndup(parser->arena, start, end - start);
	for (size_t i = 0; i < LP_COUNT(constants); i++) {
		if (strcmp(name, constants[i].word) == 0) {
			node->kind = LP_EXPRESSION_INTEGER;
			node->integer = constants[i].value;
			return NULL;
		}
	}
	node->kind = LP_EXPRESSION_NAME;
	node->name = name;
	return NULL;
}

static struct lp_error *missing_operand(const struct parser *parser)
{
	const char *next = next_text(parser);

	if (*next && strchr("$%@", *next) && is_name_character(next[1]))
		return mistake(parser, "an expression cannot hold a raw fetch",
			       "make it an argument with a name (n=%di), and use that name");
	if (!*next || isspace((unsigned char)*next))
		return mistake(parser, "expected a variable or a constant here", NULL);
	return lp_error_at(LP_SYNTAX, next_position(parser) + 1, "expected a variable or a constant, not '%c'", *next);
}

/* What stands where an operator or the end should. */
static struct lp_error *missing_operator(const struct parser *parser)
{
	const char *next = next_text(parser);

	if (lp_starts_with(next, "=~"))
		return mistake(parser, "there are no regular expressions", "match a glob with ~ \"PATTERN\"");
	if (*next == '=')
		return mistake(parser, "'=' would assign", "compare with ==");
	if (*next == '(')
		return mistake(parser, "a probe cannot call a function", "compare strings with ==, != or ~");
	if (*next == ')' || *next == ']')
		return lp_error_at(LP_SYNTAX, next_position(parser) + 1, "this '%c' closes nothing", *next);
	if (is_word(next, "and") || is_word(next, "or"))
		return mistake(parser, "operators are spelled as in C", "write && or ||");

	return mistake(parser, "expected an operator",
		       is_name_character(*next) ? "arguments go before 'if'; join conditions with && or ||" : NULL);
}

static struct lp_error *never_closed(const struct parser *parser, size_t column)
{
	return lp_error_at(LP_SYNTAX, column, "this '%c' is never closed", parser->text[column - 1]);
}

/* From just after an opening bracket to just after its partner. Square ones may hold a range, which gives a pair. */
static struct lp_error *parse_bracketed(struct parser *parser, const char *closing, const struct lp_expression **ret)
{
	size_t column = parser->position;
	bool skipped_blanks = parser->skips_blanks;

	parser->skips_blanks = true;
	LP_TRY(parse_choice(parser, ret));
	if (*closing == ']' && take(parser, "..")) {
		struct lp_expression range = { LP_EXPRESSION_PAIR, .left = *ret, .column = parser->position - 1 };

		LP_TRY(parse_choice(parser, &range.right));
		LP_TRY(finish(parser, column, range, ret));
	}
	if (!take(parser, closing))
		return strchr(")]", *next_text(parser)) ? never_closed(parser, column) : missing_operator(parser);
	parser->skips_blanks = skipped_blanks;
	return NULL;
}

/* The same for parentheses that hold no expression of ours. *ret is what is between them. */
static struct lp_error *skip_parenthesised(struct parser *parser, const char **ret)
{
	size_t start = parser->position;

	for (size_t open = 1; open; parser->position++) {
		char character = parser->text[parser->position];

		if (!character)
			return never_closed(parser, start);
		open += (character == '(') - (character == ')');
	}
	*ret = lp_arena_strndup(parser->arena, parser->text + start, parser->position - 1 - start);
	return NULL;
}

/* No type is known here. So (a)-b is a cast only where a could be nothing else, and (a)b always is. */
static bool starts_with_cast(const char *text, bool skips_blanks)
{
	struct lp_type_spelling type = *text == '(' ? lp_type_spelling_at(text + 1) : (struct lp_type_spelling){ 0 };

	if (!type.length || text[type.length + 1] != ')')
		return false;
	text += type.length + 2;
	if (type.is_certain || skips_blanks)
		text += strspn(text, " ");
	return is_name_character(*text) || (*text && strchr(type.is_certain ? "($'*&-+~" : "($'", *text));
}

static const struct lp_expression *find_retval(const struct lp_expression *node)
{
	return !node || node->kind == LP_EXPRESSION_RETVAL ? node : find_retval(node->left) ?: find_retval(node->right);
}

static size_t dollar_word_at(const char *text)
{
	size_t i = 0;

	while (i < LP_COUNT(dollar_words) && !is_word(text, dollar_words[i].word))
		i++;
	return i;
}

bool lp_is_expression_word(const char *text)
{
	return dollar_word_at(text) < LP_COUNT(dollar_words);
}

static struct lp_error *parse_dollar_word(struct parser *parser, struct lp_expression *node)
{
	size_t index = dollar_word_at(next_text(parser));

	take(parser, dollar_words[index].word);
	node->kind = dollar_words[index].kind;
	if (node->kind != LP_EXPRESSION_ENTRY && node->kind != LP_EXPRESSION_WITHIN)
		return NULL;
	if (!take(parser, "("))
		return mistake(parser, "expected '('", "write $entry(EXPRESSION) or $within(FUNCTION)");
	if (node->kind == LP_EXPRESSION_WITHIN)
		return *next_text(parser) == ')' ? mistake(parser, "expected a function's name", NULL)
						 : skip_parenthesised(parser, &node->name);
	LP_TRY(parse_bracketed(parser, ")", &node->left));

	const struct lp_expression *retval = find_retval(node->left);

	return retval ? lp_error_at(LP_SYNTAX, retval->column, "there is no $retval yet on entry") : NULL;
}

static struct lp_error *parse_size(struct parser *parser, struct lp_expression *node)
{
	const char *inside = parser->text + parser->position;
	struct lp_type_spelling type = lp_type_spelling_at(inside);

	node->kind = LP_EXPRESSION_SIZE;
	node->name = NULL;
	if (type.is_certain && inside[type.length] == ')')
		return skip_parenthesised(parser, &node->name);
	return parse_bracketed(parser, ")", &node->left);
}

/* A name in capitals may be a macro. Any other function is left for missing_operator(). */
static struct lp_error *parse_name_or_call(struct parser *parser, struct lp_expression *node)
{
	const char *arguments;

	LP_TRY(parse_name(parser, node));
	if (node->kind != LP_EXPRESSION_NAME)
		return NULL;
	if (strcmp(node->name, "sizeof") == 0 && take(parser, "("))
		return parse_size(parser, node);
	if (strcmp(node->name, "len") == 0 && take(parser, "(")) {
		node->kind = LP_EXPRESSION_LENGTH;
		return parse_bracketed(parser, ")", &node->left);
	}
	if (!isupper((unsigned char)node->name[strspn(node->name, "_")]) || !take(parser, "("))
		return NULL;
	node->kind = LP_EXPRESSION_MACRO_CALL;
	return skip_parenthesised(parser, &arguments);
}

static struct lp_error *parse_primary(struct parser *parser, const struct lp_expression **ret)
{
	if (take(parser, "("))
		return parse_bracketed(parser, ")", ret);

	size_t start = parser->position = next_position(parser);
	const char *next = next_text(parser);
	struct lp_expression node = { .column = start + 1 };

	if (isdigit((unsigned char)next[*next == '.']))
		LP_TRY(lp_parse_number(parser->text, &parser->position, &node));
	else if (*next == '\'')
		LP_TRY(lp_parse_character(parser->text, &parser->position, &node));
	else if (*next == '"')
		LP_TRY(lp_parse_string(parser->text, &parser->position, parser->arena, &node));
	else if (is_name_character(*next) || lp_starts_with(next, "::"))
		LP_TRY(parse_name_or_call(parser, &node));
	else if (lp_is_expression_word(next))
		LP_TRY(parse_dollar_word(parser, &node));
	else
		return missing_operand(parser);
	return finish(parser, start, node, ret);
}

/* Of a member's name, with the bases before it: Buyer::id. */
static size_t qualified_length(const char *text)
{
	size_t length = word_length(text), end;

	while (end = length + template_arguments_length(text + length),
	       lp_starts_with(text + end, "::") && word_length(text + end + 2))
		length = end + 2 + word_length(text + end + 2);
	return length;
}

static struct lp_error *parse_member(struct parser *parser, enum lp_expression_kind kind, struct lp_expression *node)
{
	size_t length = word_length(next_text(parser));

	if (!length)
		return lp_error_at(LP_SYNTAX, next_position(parser) + 1, "expected a member's name after '%s'",
				   kind == LP_EXPRESSION_ARROW ? "->" : ".");
	length = qualified_length(next_text(parser));
	node->kind = kind;
	node->name = lp_arena_strndup(parser->arena, next_text(parser), length);
	node->column = next_position(parser) + 1;
	parser->position = next_position(parser) + length;
	node->is_call = take(parser, "()");
	return NULL;
}

static struct lp_error *parse_postfix(struct parser *parser, const struct lp_expression **ret)
{
	size_t start = next_position(parser);

	LP_TRY(parse_primary(parser, ret));
	for (;;) {
		struct lp_expression node = { .kind = LP_EXPRESSION_INDEX, .left = *ret };

		node.column = next_position(parser) + 1;
		if (take(parser, "->"))
			LP_TRY(parse_member(parser, LP_EXPRESSION_ARROW, &node));
		else if (!lp_starts_with(next_text(parser), "..") && take(parser, "."))
			LP_TRY(parse_member(parser, LP_EXPRESSION_MEMBER, &node));
		else if (take(parser, "["))
			LP_TRY(parse_bracketed(parser, "]", &node.right));
		else
			return NULL;
		if (node.right && node.right->kind == LP_EXPRESSION_PAIR)
			node.kind = LP_EXPRESSION_SLICE;
		LP_TRY(finish(parser, start, node, ret));
	}
}

static bool take_prefix(struct parser *parser, struct lp_expression *node)
{
	if (starts_with_cast(next_text(parser), parser->skips_blanks) && take(parser, "(")) {
		node->kind = LP_EXPRESSION_CAST;
		lp_error_free(skip_parenthesised(parser, &node->name)); /* it was seen to close */
		parser->position += strspn(parser->text + parser->position, " ");
		return true;
	}
	if (take(parser, "*")) {
		node->kind = LP_EXPRESSION_DEREFERENCE;
		return true;
	}
	if (!lp_starts_with(next_text(parser), "&&") && take(parser, "&")) {
		node->kind = LP_EXPRESSION_ADDRESS;
		return true;
	}
	node->kind = LP_EXPRESSION_UNARY;
	for (node->op = LP_OP_NEGATE; node->op <= LP_OP_COMPLEMENT; node->op++)
		if (take(parser, lp_operator_text(node->op)))
			return true;
	return false;
}

static struct lp_error *refuse_increment(const struct parser *parser)
{
	if (lp_starts_with(next_text(parser), "++") || lp_starts_with(next_text(parser), "--"))
		return mistake(parser, "a probe cannot change a variable", NULL);
	return NULL;
}

/* Every cycle of the grammar passes through here or parse_choice(), so there recursion is bounded. */
static struct lp_error *parse_unary(struct parser *parser, const struct lp_expression **ret)
{
	size_t start = next_position(parser);
	struct lp_expression node = { .column = start + 1 };

	if (++parser->nesting > LP_MAX_EXPRESSION_DEPTH)
		return too_deep(node.column);
	LP_TRY(refuse_increment(parser));
	if (take(parser, "+")) {
		LP_TRY(parse_unary(parser, ret));
	} else if (take_prefix(parser, &node)) {
		LP_TRY(parse_unary(parser, &node.left));
		LP_TRY(finish(parser, start, node, ret));
	} else {
		LP_TRY(parse_postfix(parser, ret));
	}
	parser->nesting--;
	return NULL;
}

static bool is_ordering(enum lp_operator op)
{
	return lp_operator_precedence(op) == lp_operator_precedence(LP_OP_LESS);
}

/* Takes operators of the weakest precedence and above. */
static struct lp_error *parse_binary(struct parser *parser, unsigned int weakest, const struct lp_expression **ret)
{
	size_t start = next_position(parser);
	bool follows_ordering = false;
	enum lp_operator op;

	LP_TRY(parse_unary(parser, ret));
	while (lp_binary_operator_at(next_text(parser), &op) && lp_operator_precedence(op) >= weakest) {
		struct lp_expression node = { .kind = LP_EXPRESSION_BINARY, .op = op, .left = *ret };

		/* A bare comparison among the arguments is a condition that lacks its `if`. */
		if (!parser->skips_blanks && (lp_operator_is_comparison(op) || op == LP_OP_GLOB))
			break;
		node.column = next_position(parser) + 1;
		LP_TRY(refuse_increment(parser));
		if (follows_ordering && is_ordering(op))
			return mistake(parser, "comparisons do not chain", "write A < B && B < C");
		follows_ordering = is_ordering(op);

		take(parser, lp_operator_text(op));
		LP_TRY(parse_binary(parser, lp_operator_precedence(op) + 1, &node.right));
		if (op == LP_OP_GLOB && node.right->kind != LP_EXPRESSION_STRING)
			return lp_error_at(LP_SYNTAX, node.right->column, "'~' takes a pattern in double quotes");
		LP_TRY(finish(parser, start, node, ret));
	}
	return NULL;
}

static struct lp_error *parse_choice(struct parser *parser, const struct lp_expression **ret)
{
	size_t start = next_position(parser);

	LP_TRY(parse_binary(parser, 1, ret));

	struct lp_expression choice = { LP_EXPRESSION_CHOICE, .left = *ret, .column = next_position(parser) + 1 };
	struct lp_expression sides = { LP_EXPRESSION_PAIR, .column = choice.column };

	if (!take(parser, "?"))
		return NULL;
	parser->nesting++;
	LP_TRY(parse_choice(parser, &sides.left));
	if (!take(parser, ":"))
		return mistake(parser, "expected the ':' of '?'", NULL);
	LP_TRY(parse_choice(parser, &sides.right));
	parser->nesting--;
	return finish(parser, choice.column, sides, &choice.right) ?: finish(parser, start, choice, ret);
}

static struct lp_error *parse(const char *text, size_t *position, bool skips_blanks, struct lp_arena *arena,
			      const struct lp_expression **ret)
{
	struct parser parser = { text, *position, *position, arena, .skips_blanks = skips_blanks };

	LP_TRY(parse_choice(&parser, ret));
	*position = next_position(&parser);
	return NULL;
}

struct lp_error *lp_parse_argument(const char *text, size_t *position, struct lp_arena *arena,
				   const struct lp_expression **ret)
{
	return parse(text, position, false, arena, ret);
}

struct lp_error *lp_parse_enclosed(const char *text, size_t *position, struct lp_arena *arena,
				   const struct lp_expression **ret)
{
	return parse(text, position, true, arena, ret);
}

struct lp_error *lp_parse_condition(const char *text, size_t *position, struct lp_arena *arena,
				    const struct lp_expression **ret)
{
	struct parser parser = { text, *position, *position, arena, .skips_blanks = true };

	if (!*next_text(&parser))
		return mistake(&parser, "expected a condition after 'if'", NULL);
	LP_TRY(parse_choice(&parser, ret));
	if (*next_text(&parser))
		return missing_operator(&parser);
	*position = next_position(&parser);
	return NULL;
}

bool lp_expression_mentions(const struct lp_expression *expression, enum lp_expression_kind kind)
{
	return expression && (expression->kind == kind || lp_expression_mentions(expression->left, kind) ||
			      lp_expression_mentions(expression->right, kind));
}

const char *lp_expression_name(const struct lp_expression *expression)
{
	switch (expression->kind) {
	case LP_EXPRESSION_NAME:
		return strrchr(expression->name, ':') ? strrchr(expression->name, ':') + 1 : expression->name;
	case LP_EXPRESSION_MEMBER:
	case LP_EXPRESSION_ARROW:
		return expression->name;
	case LP_EXPRESSION_LENGTH:
		return "len";
	case LP_EXPRESSION_SIZE:
		return "sizeof";
	case LP_EXPRESSION_UNARY:
	case LP_EXPRESSION_BINARY:
	case LP_EXPRESSION_CHOICE:
		return NULL;
	default:
		break;
	}
	if (expression->left)
		return lp_expression_name(expression->left);
	for (size_t i = 0; i < LP_COUNT(dollar_words); i++)
		if (dollar_words[i].kind == expression->kind)
			return dollar_words[i].word + 1;
	return NULL;
}
