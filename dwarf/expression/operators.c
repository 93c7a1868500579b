/* The table of operators: C's, and ~ for globs. */
#include "operators.h"

#include <string.h>

static const struct {
	const char *text;
	unsigned int precedence;
} operators[] = {
	[LP_OP_NEGATE] = { "-", 0 },	  [LP_OP_NOT] = { "!", 0 },
	[LP_OP_COMPLEMENT] = { "~", 0 },  [LP_OP_MULTIPLY] = { "*", 10 },
	[LP_OP_DIVIDE] = { "/", 10 },	  [LP_OP_REMAINDER] = { "%", 10 },
	[LP_OP_ADD] = { "+", 9 },	  [LP_OP_SUBTRACT] = { "-", 9 },
	[LP_OP_SHIFT_LEFT] = { "<<", 8 }, [LP_OP_SHIFT_RIGHT] = { ">>", 8 },
	[LP_OP_LESS] = { "<", 7 },	  [LP_OP_LESS_EQUAL] = { "<=", 7 },
	[LP_OP_GREATER] = { ">", 7 },	  [LP_OP_GREATER_EQUAL] = { ">=", 7 },
	[LP_OP_EQUAL] = { "==", 6 },	  [LP_OP_NOT_EQUAL] = { "!=", 6 },
	[LP_OP_GLOB] = { "~", 6 },	  [LP_OP_BIT_AND] = { "&", 5 },
	[LP_OP_BIT_XOR] = { "^", 4 },	  [LP_OP_BIT_OR] = { "|", 3 },
	[LP_OP_AND] = { "&&", 2 },	  [LP_OP_OR] = { "||", 1 },
};

const char *lp_operator_text(enum lp_operator op)
{
	return operators[op].text;
}

unsigned int lp_operator_precedence(enum lp_operator op)
{
	return operators[op].precedence;
}

bool lp_binary_operator_at(const char *text, enum lp_operator *ret)
{
	size_t longest = 0;

	for (enum lp_operator op = 0; op < LP_COUNT(operators); op++) {
		size_t length = strlen(operators[op].text);

		if (operators[op].precedence && length > longest && strncmp(text, operators[op].text, length) == 0) {
			longest = length;
			*ret = op;
		}
	}
	return longest > 0;
}
