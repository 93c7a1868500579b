/* Working values back or ahead through copies and additions, and past the stores that cannot have changed them. */
#include "rewind.h"

#define UNBOUNDED INT32_MAX

struct lp_rewind lp_rewind_start(struct lp_code *code, const struct lp_arch *arch, const struct lp_node *start,
				 bool is_early)
{
	struct lp_rewind rewind = { code, arch, start, is_early, .store_count = 0 };

	for (unsigned int number = 0; number < arch->register_count; number++)
		if (number != arch->program_counter)
			rewind.registers[number] = (struct lp_held_value){ 64, number, 0 };
	return rewind;
}

static struct lp_crossed_store store_of(const struct lp_rewind *rewind, const struct lp_node *node,
					const struct lp_effect *effect)
{
	const struct lp_held_value *base = &rewind->registers[effect->access.base];
	struct lp_crossed_store store = { LP_STORE_BASED, base->source, effect->access.size,
					  base->addend + effect->access.offset };

	if (effect->memory != LP_MEMORY_BASED || base->bits != 64)
		return (struct lp_crossed_store){ .kind = effect->memory == LP_MEMORY_FIXED ? LP_STORE_FIXED
											    : LP_STORE_ANYWHERE };
	if (lp_code_points_to_stack(rewind->code, node, effect->access.base))
		store.kind = effect->written >> rewind->arch->stack_pointer & 1 ? LP_STORE_PUSHED : LP_STORE_IN_STACK;
	return store;
}

bool lp_rewind_cross(struct lp_rewind *rewind, const struct lp_node *node)
{
	struct lp_effect effect = lp_code_register_use(rewind->code, node).effect;
	struct lp_held_value sum = rewind->registers[effect.sum.source];

	if (effect.access.writes) {
		if (rewind->store_count == LP_MAX_REWOUND_STORES)
			return false;
		rewind->stores[rewind->store_count++] = store_of(rewind, node, &effect);
	}
	for (uint32_t rest = effect.written; rest; rest &= rest - 1)
		rewind->registers[__builtin_ctz(rest)].bits = 0;
	if (effect.sum.bits)
		rewind->registers[effect.sum.target] =
			(struct lp_held_value){ LP_MIN(sum.bits, effect.sum.bits), sum.source,
						sum.addend + effect.sum.addend };
	return true;
}

static bool is_from_stack_register(const struct lp_rewind *rewind, const struct lp_term *term)
{
	if (!term || term->kind == LP_TERM_LOAD)
		return false;
	if (term->kind == LP_TERM_REGISTER)
		return lp_code_points_to_stack(rewind->code, rewind->start, term->number);
	return is_from_stack_register(rewind, term->a) || is_from_stack_register(rewind, term->b) ||
	       is_from_stack_register(rewind, term->c);
}

/* The address speaks of the start of the way. It is NULL if it may be anything. */
static bool may_have_changed(const struct lp_rewind *rewind, const struct lp_term *address, int64_t size)
{
	int64_t offset = 0;
	const struct lp_term *base = address ? lp_term_base(address, &offset) : NULL;
	bool is_register = base && base->kind == LP_TERM_REGISTER, is_global = base && base->kind == LP_TERM_ADDRESS;
	bool is_in_stack = is_register && lp_code_points_to_stack(rewind->code, rewind->start, base->number);

	for (const struct lp_crossed_store *store = rewind->stores; store < rewind->stores + rewind->store_count;
	     store++) {
		bool is_apart;

		if (store->kind >= LP_STORE_BASED && is_register && base->number == store->base &&
		    offset == (int32_t)offset)
			is_apart = offset + size <= store->offset || store->offset + store->size <= offset;
		else if (store->kind == LP_STORE_PUSHED) /* nothing points below the stack pointer */
			is_apart = address && !is_from_stack_register(rewind, address);
		else
			is_apart = (store->kind == LP_STORE_IN_STACK && is_global) ||
				   (store->kind == LP_STORE_FIXED && is_in_stack);
		if (!is_apart)
			return true;
	}
	return false;
}

static const struct lp_term *old_register(const struct lp_rewind *rewind, struct lp_arena *arena,
					  const struct lp_term *term, unsigned int bits)
{
	for (unsigned int i = 0; i < rewind->arch->register_count; i++) {
		unsigned int number = (term->number + i) % rewind->arch->register_count; /* itself first */
		const struct lp_held_value *held = &rewind->registers[number];
		struct lp_term now = *term;

		if (held->bits < bits || held->source != term->number)
			continue;
		if (number == term->number && !held->addend)
			return term;
		now.number = number;
		return lp_term_with(arena, LP_TERM_SUBTRACT, lp_arena_copy(arena, &now, sizeof(now)), held->addend);
	}
	return NULL;
}

static const struct lp_term *coming_register(const struct lp_rewind *rewind, struct lp_arena *arena,
					     const struct lp_term *term, unsigned int bits)
{
	const struct lp_held_value *held = &rewind->registers[term->number];
	struct lp_term now = *term;

	now.number = held->source;
	return held->bits < bits
		       ? NULL
		       : lp_term_with(arena, LP_TERM_ADD, lp_arena_copy(arena, &now, sizeof(now)), held->addend);
}

/* How many low bits of its first operand a term needs, for that many of its own. */
static unsigned int bits_needed(const struct lp_term *term, unsigned int bits)
{
	bool has_constant = term->b && term->b->kind == LP_TERM_CONSTANT;

	if (term->kind == LP_TERM_SIGN_EXTEND && has_constant)
		return LP_MAX(LP_MIN(term->b->number, 64u), 1u);
	if (term->kind == LP_TERM_BIT_AND && has_constant && term->b->number <= UINT32_MAX)
		return LP_MIN(bits, 32u);
	return term->kind == LP_TERM_ADD || term->kind == LP_TERM_SUBTRACT || term->kind == LP_TERM_MULTIPLY ? bits
													     : 64;
}

static bool stays_the_same(const struct lp_rewind *rewind, const struct lp_term *term)
{
	switch (term->kind) {
	case LP_TERM_RAW:
		return strcmp(term->text, "$comm") == 0;
	case LP_TERM_LOAD:
		return !may_have_changed(rewind, term->a, term->size);
	case LP_TERM_STRING_EQUAL:
	case LP_TERM_STRING_GLOB:
		return !may_have_changed(rewind, term->a, UNBOUNDED);
	case LP_TERM_WALK:
		return !rewind->store_count;
	default: /* the later kinds depend on more than registers and memory */
		return term->kind <= LP_TERM_REAL_TO_SINGLE || term->kind == LP_TERM_LIST ||
		       term->kind == LP_TERM_CARRIED;
	}
}

static bool rewind_bits(const struct lp_rewind *rewind, struct lp_arena *arena, const struct lp_term **place,
			unsigned int bits)
{
	const struct lp_term *term = *place;

	if (!term)
		return true;
	if (term->kind == LP_TERM_REGISTER)
		return (*place = (rewind->is_early ? coming_register : old_register)(rewind, arena, term, bits));

	struct lp_term copy = *term;

	if (!rewind_bits(rewind, arena, &copy.a, bits_needed(term, bits)) || !rewind_bits(rewind, arena, &copy.b, 64) ||
	    !rewind_bits(rewind, arena, &copy.c, 64) || !stays_the_same(rewind, rewind->is_early ? &copy : term))
		return false;
	if (copy.a != term->a || copy.b != term->b || copy.c != term->c)
		*place =
			copy.kind == LP_TERM_ADD ? lp_term_new(arena, copy) : lp_arena_copy(arena, &copy, sizeof(copy));
	return true;
}

bool lp_rewind_term(const struct lp_rewind *rewind, struct lp_arena *arena, const struct lp_term **term)
{
	return rewind_bits(rewind, arena, term, 64);
}

bool lp_rewind_fetch(const struct lp_rewind *rewind, struct lp_arena *arena, struct lp_fetch *fetch)
{
	bool is_number = fetch->kind == LP_FETCH_NUMBER;
	int64_t size = fetch->kind == LP_FETCH_BLOCK ? (int64_t)lp_fetch_bytes(fetch) : UNBOUNDED;
	const struct lp_term *own = fetch->term;

	if (!own || !rewind_bits(rewind, arena, &fetch->term,
				 is_number && own->kind == LP_TERM_REGISTER ? fetch->size * 8 : 64))
		return !own;

	/* A check is of a number or of a block that has a fetch of its own. Its term must stay equal to that one's. */
	return is_number || fetch->kind == LP_FETCH_CHECK || own->kind == LP_TERM_RAW ||
	       !may_have_changed(rewind, rewind->is_early ? fetch->term : own, size);
}
