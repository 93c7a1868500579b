/* The arguments of a USDT mark, which its note gives as assembler operands: "-4@%edi 8@16(%rax) 4@[sp, 12]". */
#include "variables.h"

#include "internal/base/string.h"

#include <ctype.h>

enum { MAX_MARK_ARGUMENTS = 32 };

static const char name_characters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.";

struct operand_reader {
	const struct lp_scope *scope;
	struct lp_arena *arena;
	const char *rest;
};

static bool take(struct operand_reader *reader, const char *word)
{
	if (!lp_starts_with(reader->rest, word))
		return false;
	reader->rest += strlen(word);
	return true;
}

static uint64_t take_number(struct operand_reader *reader)
{
	return strtoull(reader->rest, (char **)&reader->rest, 0);
}

static const struct lp_term *unknown(struct operand_reader *reader)
{
	return lp_term_unknown(reader->arena, "the mark gives it in a form that cannot be read");
}

static const struct lp_term *take_register(struct operand_reader *reader)
{
	const struct lp_scope *scope = reader->scope;
	const char *name = reader->rest += *reader->rest == '%';
	size_t length = strspn(name, name_characters);
	unsigned int number, shift;

	reader->rest += length;
	if (lp_starts_with(name, "xmm"))
		return lp_scope_vector(scope, strtoul(name + strlen("xmm"), NULL, 10));
	if (!scope->variables->abi->parse_register(name, length, &number, &shift))
		return lp_term_unknown(reader->arena, "in a floating-point or special register");
	return lp_term_with(reader->arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, lp_scope_register(scope, number), shift);
}

/* A sum of numbers and a symbol: "8+table", "table+8", "-20", or nothing. */
static const struct lp_term *take_displacement(struct operand_reader *reader)
{
	const struct lp_term *sum = lp_term_constant(reader->arena, 0);

	for (const char *before = NULL; *reader->rest && *reader->rest != '(' && reader->rest != before;) {
		before = reader->rest;
		take(reader, "+");

		size_t length = strspn(reader->rest, name_characters);
		struct lp_object object;

		if (!length || isdigit((unsigned char)*reader->rest)) {
			sum = lp_term_with(reader->arena, LP_TERM_ADD, sum, take_number(reader));
			continue;
		}
		if (!lp_scope_symbol(reader->scope, lp_arena_strndup(reader->arena, reader->rest, length), NULL,
				     &object))
			return unknown(reader);
		sum = lp_term_binary(reader->arena, LP_TERM_ADD, sum, lp_object_address(reader->arena, &object));
		reader->rest += length;
	}
	return sum;
}

/* DISPLACEMENT(BASE,INDEX,SCALE), where any part may be missing. */
static const struct lp_term *take_x86_address(struct operand_reader *reader)
{
	const struct lp_term *address = take_displacement(reader);

	if (take(reader, "(%rip)") || !take(reader, "("))
		return address;
	if (*reader->rest == '%')
		address = lp_term_binary(reader->arena, LP_TERM_ADD, take_register(reader), address);
	if (take(reader, ",")) {
		const struct lp_term *index = take_register(reader);

		index = lp_term_with(reader->arena, LP_TERM_MULTIPLY, index,
				     take(reader, ",") ? take_number(reader) : 1);
		address = lp_term_binary(reader->arena, LP_TERM_ADD, address, index);
	}
	return take(reader, ")") ? address : unknown(reader);
}

/* After the bracket of [BASE] or [BASE, OFFSET]. */
static const struct lp_term *take_arm_address(struct operand_reader *reader)
{
	const struct lp_term *address = take_register(reader);

	if (take(reader, ", #") || take(reader, ", "))
		address = lp_term_with(reader->arena, LP_TERM_ADD, address, take_number(reader));
	return take(reader, "]") ? address : unknown(reader);
}

static struct lp_object take_operand(struct operand_reader *reader, const struct lp_type *type)
{
	const char *text = reader->rest;
	bool is_att_syntax = reader->scope->variables->abi->has_att_syntax;

	if (take(reader, "["))
		return lp_object_at(reader->arena, type, take_arm_address(reader));
	if (is_att_syntax ? *text == '%' : isalpha((unsigned char)*text))
		return lp_object_of_word(reader->arena, type, take_register(reader));
	if (take(reader, "$") || !is_att_syntax)
		return lp_object_of_word(reader->arena, type, take_displacement(reader));
	return lp_object_at(reader->arena, type, take_x86_address(reader));
}

static struct lp_object read_argument(const struct lp_scope *scope, const char *text)
{
	struct operand_reader reader = { scope, scope->arena, text };
	const struct lp_type *type = lp_type_word();

	if (strchr(text, '@')) {
		bool is_signed = take(&reader, "-");
		unsigned int size = take_number(&reader);

		type = take(&reader, "f") ? lp_type_float(size) : lp_type_integer(size, is_signed);
		if (!take(&reader, "@") || size != type->size)
			return lp_object_of_word(scope->arena, type, unknown(&reader));
	}

	struct lp_object object = take_operand(&reader, type);

	return *reader.rest ? lp_object_of_word(scope->arena, type, unknown(&reader)) : object;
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
