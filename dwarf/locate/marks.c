/* The arguments of a USDT mark, which its note gives as assembler operands: "-4@%edi 8@16(%rax) 4@[sp, 12]". */
#include "variables.h"

enum { MAX_MARK_ARGUMENTS = 32 };

static const char cannot_be_read[] = "the mark gives it in a form that cannot be read";

static const struct lp_term *sum_of(const struct lp_scope *scope, const struct lp_operand *operand)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_term *sum = lp_term_constant(arena, operand->number);
	struct lp_object object;

	if (operand->symbol) {
		if (!lp_scope_symbol(scope, lp_arena_strndup(arena, operand->symbol, operand->symbol_length), NULL,
				     &object))
			return lp_term_unknown(arena, cannot_be_read);
		sum = lp_term_binary(arena, LP_TERM_ADD, lp_object_address(arena, &object), sum);
	}
	if (operand->base != LP_NO_REGISTER)
		sum = lp_term_binary(arena, LP_TERM_ADD,
				     lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED,
						  lp_scope_register(scope, operand->base), operand->shift),
				     sum);
	if (operand->index != LP_NO_REGISTER)
		sum = lp_term_binary(arena, LP_TERM_ADD, sum,
				     lp_term_with(arena, LP_TERM_MULTIPLY, lp_scope_register(scope, operand->index),
						  operand->scale));
	return sum;
}

static struct lp_object read_argument(const struct lp_scope *scope, const char *text)
{
	struct lp_operand operand = { .base = LP_NO_REGISTER, .index = LP_NO_REGISTER, .scale = 1 };
	const struct lp_type *type = lp_type_word();
	bool is_sound = true;

	if (strchr(text, '@')) {
		bool is_signed = lp_take_word(&text, "-");
		unsigned int size = lp_take_number(&text);

		type = lp_take_word(&text, "f") ? lp_type_float(size) : lp_type_integer(size, is_signed);
		is_sound = lp_take_word(&text, "@") && size == type->size;
	}
	if (!is_sound || !scope->variables->abi->take_operand(&text, &operand) || *text)
		return lp_object_unavailable(scope->arena, type, cannot_be_read);
	if (operand.kind == LP_OPERAND_MEMORY)
		return lp_object_at(scope->arena, type, sum_of(scope, &operand));
	return lp_object_of_word(scope->arena, type,
				 operand.kind == LP_OPERAND_VECTOR ? lp_scope_vector(scope, operand.number)
								   : sum_of(scope, &operand));
}

void lp_scope_list_mark_arguments(const struct lp_scope *scope, struct lp_variable_list *list)
{
	const char *rest = scope->site->mark_arguments ?: "";

	for (unsigned int number = 1; *(rest += strspn(rest, " ")) && number <= MAX_MARK_ARGUMENTS; number++) {
		size_t length = strcspn(rest, " [");

		if (rest[length] == '[')
			length += strcspn(rest + length, "]");
		length += strcspn(rest + length, " ");
		LP_PUSH(list, { .name = lp_arena_format(scope->arena, "arg%u", number),
				.kind = LP_VARIABLE_PARAMETER,
				.object = read_argument(scope, lp_arena_strndup(scope->arena, rest, length)) });
		rest += length;
	}
}
