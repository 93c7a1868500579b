/* Making terms, in the simplest form that has the same value. */
#include "arithmetic.h"

static bool is_constant(const struct lp_term *term)
{
	return term && term->kind == LP_TERM_CONSTANT;
}

static bool is_unknown(const struct lp_term *term)
{
	return term && term->kind == LP_TERM_UNKNOWN;
}

static bool is_commutative(enum lp_term_kind kind)
{
	return kind == LP_TERM_ADD || kind == LP_TERM_MULTIPLY || kind == LP_TERM_EQUAL || kind == LP_TERM_NOT_EQUAL ||
	       (kind >= LP_TERM_BIT_AND && kind <= LP_TERM_BIT_XOR);
}

/* The bits that can be set in the term's value. */
static uint64_t possible_bits(const struct lp_term *term)
{
	if (term->kind == LP_TERM_LOAD)
		return lp_low_bits(term->size * 8);
	if (term->kind >= LP_TERM_EQUAL && term->kind <= LP_TERM_OR)
		return 1;
	return term->kind == LP_TERM_BIT_AND && is_constant(term->b) ? term->b->number : UINT64_MAX;
}

/* The same term, or a simpler one that agrees with it on the bits of the mask. */
static const struct lp_term *within_mask(const struct lp_term *term, uint64_t mask)
{
	if (!is_constant(term->b))
		return term;
	if (term->kind == LP_TERM_BIT_AND && !(mask & ~term->b->number))
		return within_mask(term->a, mask);
	if (term->kind == LP_TERM_SIGN_EXTEND && !(mask & ~lp_low_bits(term->b->number)))
		return within_mask(term->a, mask);
	return term;
}

static const struct lp_term *add_offsets(struct lp_arena *arena, const struct lp_term *sum, uint64_t offset)
{
	struct lp_term total = *lp_term_with(arena, LP_TERM_ADD, sum->a, sum->b->number + offset);

	total.is_user = sum->is_user;
	total.is_mapped = sum->is_mapped;
	return lp_arena_copy(arena, &total, sizeof(total));
}

/* For an operator whose b is a constant. NULL if nothing simpler is known. */
static const struct lp_term *simplify_with_constant(struct lp_arena *arena, struct lp_term *term)
{
	const struct lp_term *a = term->a;
	uint64_t b = term->b->number;

	switch (term->kind) {
	case LP_TERM_SUBTRACT:
		return lp_term_with(arena, LP_TERM_ADD, a, -b);
	case LP_TERM_ADD:
		if (b && a->kind == LP_TERM_ADD && is_constant(a->b))
			return add_offsets(arena, a, b);
		term->is_mapped = a->is_mapped;
		return b ? NULL : a;
	case LP_TERM_BIT_OR:
	case LP_TERM_BIT_XOR:
	case LP_TERM_SHIFT_LEFT:
	case LP_TERM_SHIFT_RIGHT_SIGNED:
	case LP_TERM_SHIFT_RIGHT_UNSIGNED:
		return b ? NULL : a;
	case LP_TERM_MULTIPLY:
		return b == 1 ? a : NULL;
	case LP_TERM_BIT_AND:
		if (!(possible_bits(a) & ~b))
			return a;
		term->a = within_mask(a, b);
		return possible_bits(term->a) & ~b ? NULL : term->a;
	case LP_TERM_SIGN_EXTEND:
		if (b == 0 || b > 63 || !(possible_bits(a) >> (b - 1)))
			return a;
		if (a->kind == LP_TERM_SIGN_EXTEND && is_constant(a->b) && a->b->number && a->b->number <= b)
			return a;
		term->a = within_mask(a, lp_low_bits(b));
		return NULL;
	default:
		return NULL;
	}
}

static const struct lp_term *simplify_arithmetic(struct lp_arena *arena, struct lp_term *term)
{
	uint64_t result;

	if (is_unknown(term->b))
		return term->b;
	if (is_constant(term->a) && (!term->b || is_constant(term->b))) {
		if (!lp_term_compute(term->kind, term->a->number, term->b ? term->b->number : 0, &result))
			return lp_term_unknown(arena, "undefined arithmetic");
		return lp_term_constant(arena, result);
	}
	if (is_constant(term->a) && is_commutative(term->kind)) {
		const struct lp_term *constant = term->a;

		term->a = term->b;
		term->b = constant;
	}
	if (term->kind == LP_TERM_ADD)
		term->is_user = term->a->is_user;
	return is_constant(term->b) ? simplify_with_constant(arena, term) : NULL;
}

/* A simpler term, or NULL after any changes to this one. */
static const struct lp_term *simplify(struct lp_arena *arena, struct lp_term *term)
{
	if (is_unknown(term->a))
		return term->a;

	/* A check on an address moves outside, which leaves a chain of loads that tracefs can fetch. */
	if ((term->kind == LP_TERM_LOAD || term->kind == LP_TERM_ADD) && term->a->kind == LP_TERM_REQUIRE &&
	    term->a->b->kind != LP_TERM_FETCHED) {
		const struct lp_term *check = term->a;

		term->a = check->b;
		return lp_term_require(arena, check->a, lp_term_new(arena, *term), check->text);
	}
	if (lp_term_is_arithmetic(term->kind))
		return simplify_arithmetic(arena, term);

	switch (term->kind) {
	case LP_TERM_LOAD:
		return is_constant(term->a) && term->a->number < 4096 ? lp_term_unknown(arena, "NULL pointer") : NULL;
	case LP_TERM_AND:
	case LP_TERM_OR:
		if (!is_constant(term->a))
			return NULL;
		if ((term->a->number != 0) == (term->kind == LP_TERM_OR))
			return lp_term_constant(arena, term->kind == LP_TERM_OR);
		return lp_term_with(arena, LP_TERM_NOT_EQUAL, term->b, 0);
	case LP_TERM_SELECT:
		if (!is_constant(term->a))
			return is_unknown(term->b) && is_unknown(term->c) ? term->b : NULL;
		return term->a->number ? term->b : term->c;
	case LP_TERM_REQUIRE:
		if (is_constant(term->a))
			return term->a->number ? term->b : lp_term_unknown(arena, term->text);
		return is_unknown(term->b) ? term->b : NULL;
	default:
		return is_unknown(term->b) ? term->b : is_unknown(term->c) ? term->c : NULL;
	}
}

static void inherit(struct lp_term *term, const struct lp_term *operand)
{
	if (!operand)
		return;

	enum lp_moment moment = operand->moment;

	if (term->kind == LP_TERM_LOAD)
		moment = moment == LP_PARAMETER ? LP_ENTRY_VALUE : moment == LP_ON_ENTRY ? moment : LP_NOW;
	else if (term->kind == LP_TERM_ADD && operand != term->a) /* an index does not say when memory is read */
		moment = LP_MIN(moment, LP_ENTRY_VALUE);
	term->moment = LP_MAX(term->moment, moment);
	term->needs_entry |= operand->needs_entry;
	term->depth = LP_MAX(term->depth, operand->depth + 1);
	term->weight += operand->weight;
}

const struct lp_term *lp_term_new(struct lp_arena *arena, struct lp_term term)
{
	const struct lp_term *simpler = simplify(arena, &term);

	if (simpler)
		return simpler;
	if (term.a && term.kind != LP_TERM_LOAD)
		term.moment = LP_NOW;
	term.is_mapped |= term.kind == LP_TERM_ADDRESS;
	term.needs_entry = term.moment != LP_NOW;
	term.depth = term.weight = 1;
	inherit(&term, term.a);
	inherit(&term, term.b);
	inherit(&term, term.c);
	if (term.depth > LP_MAX_TERM_DEPTH || term.weight > LP_MAX_TERM_WEIGHT)
		return lp_term_unknown(arena, "too complex to compute");
	return lp_arena_copy(arena, &term, sizeof(term));
}

static const struct lp_term *replace(struct lp_arena *arena, const struct lp_term *term, bool is_address,
				     lp_term_replacer *replacer, void *context)
{
	const struct lp_term *replacement = term ? replacer(context, term, is_address) : NULL;

	if (replacement || !term)
		return replacement;

	struct lp_term copy = *term;
	bool reads_at_a =
		term->kind == LP_TERM_LOAD || term->kind == LP_TERM_STRING_EQUAL || term->kind == LP_TERM_STRING_GLOB;

	copy.a = replace(arena, term->a, reads_at_a, replacer, context);
	copy.b = replace(arena, term->b, false, replacer, context);
	copy.c = replace(arena, term->c, false, replacer, context);
	return lp_term_new(arena, copy);
}

const struct lp_term *lp_term_replace(struct lp_arena *arena, const struct lp_term *term, lp_term_replacer *replacer,
				      void *context)
{
	return replace(arena, term, false, replacer, context);
}

const struct lp_term *lp_term_unknown(struct lp_arena *arena, const char *reason)
{
	return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_UNKNOWN, .text = reason });
}

const struct lp_term *lp_term_constant(struct lp_arena *arena, uint64_t number)
{
	return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_CONSTANT, .number = number });
}

const struct lp_term *lp_term_context(struct lp_arena *arena, enum lp_context_word word)
{
	return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_CONTEXT, .number = word });
}

const struct lp_term *lp_term_load(struct lp_arena *arena, const struct lp_term *address, unsigned int size)
{
	return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_LOAD, .a = address, .size = size });
}

const struct lp_term *lp_term_word_at(struct lp_arena *arena, const struct lp_term *base, int64_t offset)
{
	return lp_term_load(arena, lp_term_with(arena, LP_TERM_ADD, base, offset), sizeof(uint64_t));
}

const struct lp_term *lp_term_unary(struct lp_arena *arena, enum lp_term_kind kind, const struct lp_term *a)
{
	return lp_term_new(arena, (struct lp_term){ .kind = kind, .a = a });
}

const struct lp_term *lp_term_binary(struct lp_arena *arena, enum lp_term_kind kind, const struct lp_term *a,
				     const struct lp_term *b)
{
	return lp_term_new(arena, (struct lp_term){ .kind = kind, .a = a, .b = b });
}

const struct lp_term *lp_term_with(struct lp_arena *arena, enum lp_term_kind kind, const struct lp_term *a, uint64_t b)
{
	return lp_term_binary(arena, kind, a, lp_term_constant(arena, b));
}

const struct lp_term *lp_term_select(struct lp_arena *arena, const struct lp_term *test, const struct lp_term *then,
				     const struct lp_term *otherwise)
{
	return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_SELECT, .a = test, .b = then, .c = otherwise });
}

const struct lp_term *lp_term_require(struct lp_arena *arena, const struct lp_term *test, const struct lp_term *b,
				      const char *reason)
{
	return lp_term_new(arena, (struct lp_term){ .kind = LP_TERM_REQUIRE, .a = test, .b = b, .text = reason });
}

const struct lp_term *lp_term_extend(struct lp_arena *arena, const struct lp_term *a, unsigned int bits, bool is_signed)
{
	if (is_signed)
		return lp_term_with(arena, LP_TERM_SIGN_EXTEND, a, bits);
	return lp_term_with(arena, LP_TERM_BIT_AND, a, lp_low_bits(bits));
}

const struct lp_term *lp_term_base(const struct lp_term *term, int64_t *offset)
{
	bool has_offset = term->kind == LP_TERM_ADD && is_constant(term->b);

	*offset = has_offset ? (int64_t)term->b->number : 0;
	return has_offset ? term->a : term;
}

bool lp_term_equal(const struct lp_term *a, const struct lp_term *b)
{
	if (a == b || !a || !b)
		return a == b;
	return a->kind == b->kind && a->number == b->number && a->size == b->size && a->offset == b->offset &&
	       (a->moment == LP_NOW) == (b->moment == LP_NOW) && strcmp(a->text ?: "", b->text ?: "") == 0 &&
	       lp_term_equal(a->a, b->a) && lp_term_equal(a->b, b->b) && lp_term_equal(a->c, b->c);
}
