/* Evaluates the expressions of a print format. */
#include "print_format.h"

#include "../replay/worker.h"

uint64_t lp_print_narrow(uint64_t number, unsigned int bits, bool is_signed)
{
	number <<= 64 - bits;
	return is_signed ? (uint64_t)((int64_t)number >> (64 - bits)) : number >> (64 - bits);
}

static uint64_t apply(const char *spelling, uint64_t a, uint64_t b)
{
	bool is_doubled = spelling[1] == spelling[0];
	int order = LP_COMPARE((int64_t)a, (int64_t)b);

	switch (spelling[0]) {
	case '|':
		return is_doubled ? a || b : a | b;
	case '&':
		return is_doubled ? a && b : a & b;
	case '^':
		return a ^ b;
	case '=':
		return a == b;
	case '!':
		return a != b;
	case '<':
		return is_doubled ? a << b % 64 : order < (spelling[1] == '=');
	case '>':
		return is_doubled ? a >> b % 64 : -order < (spelling[1] == '=');
	case '+':
		return a + b;
	case '-':
		return a - b;
	case '*':
		return a * b;
	default:
		return !b ? 0 : spelling[0] == '/' ? a / b : a % b;
	}
}

struct lp_value lp_print_node_value(struct lp_printing *printing, const struct lp_print_node *node)
{
	if (node->operation != LP_NODE_FIELD)
		return (struct lp_value){ .kind = LP_VALUE_UNAVAILABLE };
	struct lp_worker *worker = printing->worker;

	return lp_payload_value(worker->layout, node->field, worker->sample.raw, &worker->arena);
}

static uint64_t fail(struct lp_printing *printing)
{
	printing->has_failed = true;
	return 0;
}

uint64_t lp_print_node_number(struct lp_printing *printing, const struct lp_print_node *node)
{
	const struct lp_print_node *const *operands = node->operands;
	struct lp_value value;
	uint64_t number;

	switch (node->operation) {
	case LP_NODE_NUMBER:
		return node->number;
	case LP_NODE_FIELD:
		value = lp_print_node_value(printing, node);
		return value.kind != LP_VALUE_UNAVAILABLE && value.kind < LP_VALUE_STRING ? value.unsigned_number
											  : fail(printing);
	case LP_NODE_INDEX:
		value = lp_print_node_value(printing, operands[0]);
		number = lp_print_node_number(printing, operands[1]);
		return value.kind == LP_VALUE_ARRAY && number < value.length ? value.items[number].unsigned_number
									     : fail(printing);
	case LP_NODE_CAST:
		return lp_print_narrow(lp_print_node_number(printing, operands[0]), node->number, node->text);
	case LP_NODE_UNARY:
		number = lp_print_node_number(printing, operands[0]);
		return node->text[0] == '!' ? !number : node->text[0] == '~' ? ~number : -number;
	case LP_NODE_BINARY:
		number = lp_print_node_number(printing, operands[0]);
		return apply(node->text, number, lp_print_node_number(printing, operands[1]));
	case LP_NODE_CHOICE:
		return lp_print_node_number(printing, operands[lp_print_node_number(printing, operands[0]) ? 1 : 2]);
	default:
		return fail(printing);
	}
}
