/* A call that is seen where it lands in its caller must not also be seen at its exit. */
#include "landings.h"

static const struct lp_term *register_now(const struct lp_scope *scope, unsigned int number)
{
	return lp_term_new(scope->arena, (struct lp_term){ .kind = LP_TERM_REGISTER, .number = number });
}

static const struct lp_term *return_address(const struct lp_scope *scope, const struct lp_arch *arch)
{
	if (scope->site->kind == LP_SITE_RETURN)
		return register_now(scope, arch->program_counter);
	if (!arch->call_push_size)
		return register_now(scope, arch->return_address_register);

	struct lp_term top = { .kind = LP_TERM_REGISTER, .number = arch->stack_pointer, .is_mapped = true };

	return lp_term_load(scope->arena, lp_term_new(scope->arena, top), arch->call_push_size);
}

const struct lp_term *lp_unless_landing(const struct lp_scope *scope, const struct lp_arch *arch,
					const struct lp_term *condition)
{
	enum { PAGE_OFFSET_MASK = 0xfff };
	struct lp_arena *arena = scope->arena;

	LP_EACH(landing, &scope->site->landings) {
		const struct lp_term *address = return_address(scope, arch);
		const struct lp_term *offset = lp_term_with(arena, LP_TERM_BIT_AND, address, PAGE_OFFSET_MASK);
		const struct lp_term *call =
			lp_term_load(arena, lp_term_with(arena, LP_TERM_ADD, address, -sizeof(landing->call_bytes)),
				     sizeof(landing->call_bytes));
		const struct lp_term *is_elsewhere = lp_term_binary(
			arena, LP_TERM_OR, lp_term_with(arena, LP_TERM_NOT_EQUAL, offset, landing->page_offset),
			lp_term_with(arena, LP_TERM_NOT_EQUAL, call, landing->call_bytes));

		condition = condition ? lp_term_binary(arena, LP_TERM_AND, is_elsewhere, condition) : is_elsewhere;
	}
	return condition;
}
