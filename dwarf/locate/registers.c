/* A site's registers, and what the call frame information says of them. */
#include "variables.h"

const struct lp_term *lp_scope_register(const struct lp_scope *scope, uint64_t number)
{
	const struct lp_arch *arch = scope->variables->arch;

	if (scope->registers)
		return number < arch->register_count ? scope->registers[number]
						     : lp_term_unknown(scope->arena, LP_OPTIMISED_OUT);
	if (number < arch->register_count)
		return lp_term_new(scope->arena, (struct lp_term){ .kind = LP_TERM_REGISTER,
								   .moment = scope->moment,
								   .number = number,
								   .is_mapped = number == arch->stack_pointer });
	return lp_scope_vector(scope, number - arch->first_vector_register);
}

const struct lp_term *lp_scope_vector(const struct lp_scope *scope, uint64_t index)
{
	const struct lp_arch *arch = scope->variables->arch;

	if (index >= arch->vector_register_count)
		return lp_term_unknown(scope->arena, "in a floating-point or special register");
	if (lp_scope_is_kernel(scope))
		return lp_term_unknown(scope->arena,
				       lp_arena_format(scope->arena, "in an %s register", arch->vector_register_name));
	return lp_term_new(scope->arena,
			   (struct lp_term){ .kind = LP_TERM_VECTOR, .moment = scope->moment, .number = 2 * index });
}

struct lp_object lp_register_object(struct lp_arena *arena, const struct lp_type *type, const struct lp_term *word)
{
	if (word->kind != LP_TERM_VECTOR)
		return lp_object_of_word(arena, type, word);

	struct lp_term upper = *word;

	upper.number++;

	struct lp_piece halves[] = { { LP_PIECE_WORD, 64, word, NULL },
				     { LP_PIECE_WORD, 64, lp_term_new(arena, upper), NULL } };

	return lp_object_of_pieces(arena, type, halves, type->size > sizeof(uint64_t) ? 2 : 1);
}

const struct lp_cfi_row *lp_scope_cfi(const struct lp_scope *scope)
{
	struct lp_binary *binary = scope->variables->binary;

	return binary ? lp_binary_cfi_at(binary, scope->site->value_address) : NULL;
}

const struct lp_term *lp_scope_mapped(const struct lp_scope *scope, const struct lp_term *base, int64_t offset)
{
	struct lp_term address = *lp_term_with(scope->arena, LP_TERM_ADD, base, offset);

	address.is_mapped = true;
	return lp_arena_copy(scope->arena, &address, sizeof(address));
}
