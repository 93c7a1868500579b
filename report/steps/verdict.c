/* Decides a condition from what was recorded of a call: its parameters, its result and its duration. */
#include "steps.h"

#include "internal/report/distribution.h"

#include <fnmatch.h>
#include <math.h>

/* NULL if the expression is no recorded value, or part of one. */
static const struct lp_value *find(const struct lp_stepped_call *call, const struct lp_expression *node)
{
	const struct lp_value *whole;

	switch (node->kind) {
	case LP_EXPRESSION_NAME:
		return lp_value_member(&call->parameters, node->name);
	case LP_EXPRESSION_RETVAL:
		return call->result;
	case LP_EXPRESSION_MEMBER:
	case LP_EXPRESSION_ARROW:
		whole = find(call, node->left);
		return whole ? lp_value_member(whole, node->name) : NULL;
	default:
		return NULL;
	}
}

static bool is_text(const struct lp_value *value)
{
	return value && (value->kind == LP_VALUE_STRING || value->kind == LP_VALUE_ENUM);
}

/* NAN stands for what is not known, here and below. */
static long double match(const struct lp_value *value, enum lp_operator op, const char *text)
{
	if (!is_text(value) || value->is_cut)
		return NAN;
	LP_SCOPED_FREE char *own = lp_strndup(value->text, value->length);

	return op == LP_OP_GLOB ? fnmatch(text, own, 0) == 0 : (strcmp(own, text) == 0) == (op == LP_OP_EQUAL);
}

static long double apply(enum lp_operator op, long double a, long double b)
{
	if (op == LP_OP_AND && (a == 0 || b == 0))
		return false;
	if (op == LP_OP_OR && (fabsl(a) > 0 || fabsl(b) > 0))
		return true;
	if (isnan(a) || isnan(b))
		return NAN;
	const long double results[] = {
		[LP_OP_MULTIPLY] = a * b,
		[LP_OP_ADD] = a + b,
		[LP_OP_SUBTRACT] = a - b,
		[LP_OP_LESS] = a<b, [LP_OP_LESS_EQUAL] = a <= b, [LP_OP_GREATER] = a> b,
		[LP_OP_EQUAL] = a == b,
		[LP_OP_NOT_EQUAL] = a != b,
		[LP_OP_GREATER_EQUAL] = a >= b,
		[LP_OP_AND] = true,
		[LP_OP_OR] = false,
	};

	return results[op];
}

static bool is_applied(enum lp_operator op)
{
	return op == LP_OP_NOT || op == LP_OP_NEGATE || op == LP_OP_MULTIPLY || op == LP_OP_ADD ||
	       op == LP_OP_SUBTRACT || op == LP_OP_GLOB || op == LP_OP_AND || op == LP_OP_OR ||
	       lp_operator_is_comparison(op);
}

static bool compares_text(const struct lp_expression *node)
{
	return node->kind == LP_EXPRESSION_BINARY && node->right->kind == LP_EXPRESSION_STRING &&
	       (node->op == LP_OP_EQUAL || node->op == LP_OP_NOT_EQUAL || node->op == LP_OP_GLOB);
}

static long double evaluate(const struct lp_stepped_call *call, const struct lp_expression *node)
{
	const struct lp_value *value = find(call, node);
	long double number;

	if (compares_text(node))
		return match(find(call, node->left), node->op, node->right->string);
	switch (node->kind) {
	case LP_EXPRESSION_INTEGER:
		return node->integer.bits;
	case LP_EXPRESSION_FLOAT:
		return node->real;
	case LP_EXPRESSION_DURATION:
		return call->end == LP_CALL_RETURNED ? (long double)call->duration : NAN;
	case LP_EXPRESSION_UNARY:
		number = evaluate(call, node->left);
		return node->op == LP_OP_NEGATE ? -number : apply(LP_OP_EQUAL, number, 0);
	case LP_EXPRESSION_BINARY:
		return apply(node->op, evaluate(call, node->left), evaluate(call, node->right));
	default:
		return value && lp_value_number(value, &number) ? number : NAN;
	}
}

enum lp_call_verdict lp_call_judge(const struct lp_stepped_call *call, const struct lp_expression *condition)
{
	long double truth = evaluate(call, condition);

	return isnan(truth) ? LP_CALL_UNDECIDED : truth != 0 ? LP_CALL_PASSES : LP_CALL_FAILS;
}

static struct lp_error *refuse(const struct lp_expression *node)
{
	return lp_error_hint(
		lp_error_new(LP_UNSUPPORTED, "'%s' cannot be decided from what is recorded of a call", node->text),
		"with $duration, or on a capture, use the parameters, $retval, their members, comparisons, + - * && || and !\n"
		"while recording, anything else can be joined to that with &&");
}

struct lp_error *lp_call_condition_check(const struct lp_expression *node, const struct lp_event *entry)
{
	if (compares_text(node))
		return lp_call_condition_check(node->left, entry);
	switch (node->kind) {
	case LP_EXPRESSION_INTEGER:
	case LP_EXPRESSION_FLOAT:
	case LP_EXPRESSION_DURATION:
	case LP_EXPRESSION_RETVAL:
		return NULL;
	case LP_EXPRESSION_NAME:
		return lp_event_has_field(entry, node->name) ? NULL : refuse(node);
	case LP_EXPRESSION_MEMBER:
	case LP_EXPRESSION_ARROW:
		return lp_call_condition_check(node->left, entry);
	case LP_EXPRESSION_UNARY:
	case LP_EXPRESSION_BINARY:
		if (!is_applied(node->op))
			return refuse(node);
		LP_TRY(lp_call_condition_check(node->left, entry));
		return node->right ? lp_call_condition_check(node->right, entry) : NULL;
	default:
		return refuse(node);
	}
}
