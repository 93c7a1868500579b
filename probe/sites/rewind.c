/*
 * Working values back or ahead through copies and additions. Memory is not read after a store or ahead of a load, even
 * of another address: that may be the flag by which threads hand the object over.
 */
#include "rewind.h"

struct lp_rewind lp_rewind_start(struct lp_code *code, const struct lp_arch *arch, const struct lp_node *start,
				 bool is_early)
{
	struct lp_rewind rewind = { code, arch, start, .is_early = is_early };

	for (unsigned int number = 0; number < arch->register_count; number++)
		if (number != arch->program_counter)
			rewind.registers[number] = (struct lp_held_value){ 64, number, 0 };
	return rewind;
}

static void note_access(struct lp_rewind *rewind, const struct lp_register_use *use)
{
	unsigned int stack_pointer = rewind->arch->stack_pointer;
	const struct lp_held_value *top = &rewind->registers[stack_pointer];
	bool moves_stack = use->changed >> stack_pointer & 1 && use->memory == LP_MEMORY_BASED &&
			   use->access.base == stack_pointer;

	if (!use->access.writes)
		rewind->has_barrier |= rewind->is_early && use->memory != LP_MEMORY_NONE && !moves_stack;
	else if (moves_stack && top->bits == 64 && top->source == stack_pointer &&
		 top->addend + use->access.offset + use->access.size <= 0)
		rewind->has_pushed = true;
	else
		rewind->has_barrier = true;
}

void lp_rewind_cross(struct lp_rewind *rewind, const struct lp_node *node)
{
	struct lp_register_use use = lp_code_register_use(rewind->code, node);
	struct lp_held_value sum = rewind->registers[use.sum.source];

	note_access(rewind, &use);
	for (uint32_t rest = use.changed; rest; rest &= rest - 1)
		rewind->registers[__builtin_ctz(rest)].bits = 0;
	if (use.sum.bits)
		rewind->registers[use.sum.target] = (struct lp_held_value){ LP_MIN(sum.bits, use.sum.bits), sum.source,
									    sum.addend + use.sum.addend };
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
static bool may_have_changed(const struct lp_rewind *rewind, const struct lp_term *address)
{
	int64_t offset = 0;

	if (rewind->has_barrier || !rewind->has_pushed)
		return rewind->has_barrier;

	/* No pointer leads below the stack pointer, but one may be made of it. */
	return !address || (is_from_stack_register(rewind, address) &&
			    (lp_term_base(address, &offset)->kind != LP_TERM_REGISTER || offset < 0));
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
	case LP_TERM_STRING_EQUAL:
	case LP_TERM_STRING_GLOB:
		return !may_have_changed(rewind, term->a);
	case LP_TERM_WALK:
		return !may_have_changed(rewind, NULL);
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
	const struct lp_term *own = fetch->term;

	if (!own || !rewind_bits(rewind, arena, &fetch->term,
				 is_number && own->kind == LP_TERM_REGISTER ? fetch->size * 8 : 64))
		return !own;

	/* A check is of a number or of a block that has a fetch of its own. Its term must stay equal to that one's. */
	return is_number || fetch->kind == LP_FETCH_CHECK || own->kind == LP_TERM_RAW ||
	       !may_have_changed(rewind, rewind->is_early ? fetch->term : own);
}
