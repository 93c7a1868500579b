/* Whether a name in the text is assigned, lent, declared anew or only read, by the tokens around it. */
#include "parser.h"

static bool is_sign(const struct lp_source_token *token)
{
	return !lp_token_is_word(token) && !strchr("\"'`", *token->text);
}

/* Of Go's `a, b = b, a`: the sign that a name on the left is followed by. */
static const struct lp_source_token *sign_after(const struct lp_flow_parser *parser, const struct lp_source_token *name,
						int nesting)
{
	const struct lp_source_token *next = name + 1;

	while (lp_token_is(next, ".") && lp_token_is_name(next + 1))
		next += 2;
	if (parser->language == LP_LANGUAGE_GO && !nesting && lp_token_is(next, ","))
		while (next < parser->end && !lp_token_is(next, "= := ; { :"))
			next++;
	return next;
}

static bool declares_another(const struct lp_flow_parser *parser, const struct lp_source_token *name,
			     const struct lp_source_token *sign)
{
	if (parser->language == LP_LANGUAGE_GO) /* in the same block, := assigns */
		return lp_token_is(name - 1, "var") || (lp_token_is(sign, ":=") && parser->depth > 1);
	if (parser->language == LP_LANGUAGE_RUST)
		return lp_token_is(name - 1, "let for") ||
		       (lp_token_is(name - 1, "mut") && lp_token_is(name - 2, "let"));
	return lp_token_is_name(name - 1) && !lp_token_is(name - 1, "return else do case sizeof throw delete") &&
	       lp_token_is(sign, "= ; ,");
}

static bool is_lent(const struct lp_flow_parser *parser, const struct lp_source_token *name)
{
	if (parser->language == LP_LANGUAGE_RUST)
		return lp_token_is(name - 1, "mut") && lp_token_is(name - 2, "&");
	return lp_token_is(name - 1, "&") && !lp_token_is(name + 1, "-> [") &&
	       (is_sign(name - 2) || lp_token_is(name - 2, "return")) &&
	       (!lp_token_is(name - 2, ") ]") || lp_token_is(name - 3, "*"));
}

static struct lp_assignment assignment_of(const struct lp_source_token *value)
{
	bool is_negative = lp_token_is(value, "-");
	struct lp_assignment assignment = { .kind = LP_ASSIGNMENT_LITERAL };
	char *end;

	value += is_negative;
	if (is_sign(value) || !lp_token_is(value + 1, "; , } )"))
		return (struct lp_assignment){ .kind = LP_ASSIGNMENT_COMPUTES };
	if (lp_token_is_name(value) && !lp_token_is(value, "true false nil NULL nullptr"))
		return (struct lp_assignment){ .kind = LP_ASSIGNMENT_NAME };
	assignment.number = strtoull(value->text, &end, 0);
	assignment.number = is_negative ? -assignment.number : assignment.number;
	assignment.has_number = end == value->text + value->length && (value->length == 1 || *value->text != '0');
	return assignment;
}

static void add_assignment(struct lp_flow_parser *parser, struct lp_assignment assignment,
			   struct lp_expression_effect *effect)
{
	parser->has_failed |= parser->count == LP_MAX_ASSIGNMENTS;
	if (parser->has_failed)
		return;
	effect->assignments |= 1ULL << parser->count;
	assignment.first_line = parser->at->line;
	parser->assignments[parser->count++] = assignment;
}

void lp_note_mention(struct lp_flow_parser *parser, int nesting, struct lp_expression_effect *effect)
{
	const struct lp_source_token *name = parser->at, *sign = sign_after(parser, name, nesting);
	bool sets = lp_token_is(sign, "= :="), is_whole = !lp_token_is(name + 1, ".");
	bool updates = lp_token_is(sign, "+= -= *= /= %= &= |= ^= <<= >>= &^=");
	bool steps = lp_token_is(sign, "++ --") || (lp_token_is(name - 1, "++ --") && !lp_token_is(sign, "-> ["));
	struct lp_assignment assignment = { .kind = LP_ASSIGNMENT_COMPUTES };

	if (sets)
		assignment = assignment_of(sign + 1);
	assignment.has_number &= sign == name + 1 && (lp_parses_c(parser) || !lp_token_is(name - 1, ","));
	if (name == parser->declaration) {
		if (lp_token_is(sign, "; ,") && lp_parses_c(parser))
			assignment.kind = LP_ASSIGNMENT_RESERVES;
		add_assignment(parser, assignment, effect);
		effect->replaces = true;
	} else if (name < parser->declaration || parser->is_hidden || lp_token_is(name - 1, ". -> ::")) {
		return;
	} else if (declares_another(parser, name, sign)) {
		effect->hides = true;
	} else if (steps || ((sets || updates) && !lp_token_is(name - 1, "*"))) {
		add_assignment(parser, assignment, effect);
		effect->replaces |= !effect->is_conditional;
		effect->hands_on |= !is_whole;
	} else if (is_lent(parser, name)) {
		add_assignment(parser, (struct lp_assignment){ .kind = LP_ASSIGNMENT_LENDS }, effect);
	} else {
		effect->hands_on |= effect->assignments && lp_token_is(name + 1, ", ) [ . :");
	}
}
