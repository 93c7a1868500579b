/* Whether a name in the text is assigned, lent, declared anew or only read, by the tokens around it. */
#include "uses.h"

static bool is_sign(const struct lp_source_token *token)
{
	return !lp_token_is_word(token) && !strchr("\"'`", *token->text);
}

struct lp_source_operand lp_operand_at(const struct lp_source_token *name)
{
	for (struct lp_source_operand operand = { name - 1, name + 1, false };; operand.before--, operand.after++) {
		for (; lp_token_is(operand.after, ".") && lp_token_is_name(operand.after + 1); operand.after += 2)
			operand.is_member = true;
		if (!lp_token_is(operand.before, "(") || !lp_token_is(operand.after, ")") ||
		    lp_token_is(operand.before - 1, "> ]") ||
		    (lp_token_is_name(operand.before - 1) && !lp_token_is(operand.before - 1, "return else do")))
			return operand;
	}
}

/* Of Go's `a, b = b, a`: the sign that a name on the left is followed by. */
static const struct lp_source_token *sign_at(const struct lp_source_token *next, bool may_be_listed)
{
	if (may_be_listed && lp_token_is(next, ","))
		while (!lp_token_is(next, "= := ; { } :"))
			next++;
	return next;
}

static bool declares(enum lp_language language, const struct lp_source_token *name, const struct lp_source_token *sign)
{
	if (language == LP_LANGUAGE_GO)
		return lp_token_is(name - 1, "var") || lp_token_is(sign, ":=");
	if (language == LP_LANGUAGE_RUST)
		return lp_token_is(name - 1, "let for") ||
		       (lp_token_is(name - 1, "mut") && lp_token_is(name - 2, "let"));
	return lp_token_is_name(name - 1) && !lp_token_is(name - 1, "return else do case sizeof throw delete") &&
	       lp_token_is(sign, "= ; ,");
}

/* In C++, also by `int &other = name;`, or to a method. */
static bool is_lent(enum lp_language language, struct lp_source_operand operand)
{
	const struct lp_source_token *before = operand.before;

	if (language == LP_LANGUAGE_RUST)
		return lp_token_is(before, "mut") && lp_token_is(before - 1, "&");
	if (language == LP_LANGUAGE_CXX && operand.is_member && lp_token_is(operand.after, "("))
		return true;
	if (language == LP_LANGUAGE_CXX && lp_token_is(before, "= ( {") && lp_token_is(operand.after, "; , ) }") &&
	    lp_token_is_name(before - 1) && lp_token_is(before - 2, "&"))
		return true;
	return lp_token_is(before, "&") && !lp_token_is(operand.after, "-> [") &&
	       (is_sign(before - 1) || lp_token_is(before - 1, "return")) &&
	       (!lp_token_is(before - 1, ") ]") || lp_token_is(before - 2, "*"));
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

struct lp_use lp_use_of(enum lp_language language, const struct lp_source_token *name, bool is_in_brackets)
{
	struct lp_source_operand operand = lp_operand_at(name);
	const struct lp_source_token *before = operand.before;
	const struct lp_source_token *sign = sign_at(operand.after, language == LP_LANGUAGE_GO && !is_in_brackets);
	bool is_c = lp_is_c_or_cxx(language), sets = lp_token_is(sign, "= :=");
	bool updates = lp_token_is(sign, "+= -= *= /= %= &= |= ^= <<= >>= &^=");
	bool steps = lp_token_is(sign, "++ --") || (lp_token_is(before, "++ --") && !lp_token_is(sign, "-> ["));
	struct lp_use use = { LP_USE_READS, { .kind = LP_ASSIGNMENT_COMPUTES }, .hands_on = operand.is_member };

	if (sets)
		use.assignment = assignment_of(sign + 1);
	else if (is_c && !steps && lp_token_is(sign, "; ,"))
		use.assignment.kind = LP_ASSIGNMENT_RESERVES;
	use.assignment.has_number &= sign == name + 1 && (is_c || !lp_token_is(name - 1, ","));
	if (lp_token_is(name - 1, ". -> ::"))
		use.kind = LP_USE_NONE;
	else if (declares(language, name, sign))
		use.kind = LP_USE_DECLARES;
	else if (steps || ((sets || updates) && !lp_token_is(before, "*")))
		use.kind = LP_USE_ASSIGNS;
	else if (is_lent(language, operand))
		use = (struct lp_use){ LP_USE_LENDS,
				       { .kind = LP_ASSIGNMENT_LENDS },
				       .is_lasting = is_c && !lp_token_is(sign, "( , )") };
	else
		use.hands_on = lp_token_is(name + 1, ", ) [ . :");
	return use;
}
