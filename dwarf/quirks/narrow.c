/*
 * gcc and LLVM describe arithmetic on ints with DWARF's 64-bit words, and do not extend the operands. That is harmless
 * until upper bits move down, in a division or a right shift: then -7 / 4 comes out as 1073741822, as it does in gdb.
 */
#include "../locate/variables.h"

/* What an operand is made of: a set of these. */
enum input {
	WORD = 1,     /* a variable of 64 bits */
	EXTENDED = 2, /* something cut down to 32 bits, and extended again */
	UNNAMED = 4,  /* a register or a word of memory of no known type */
	LOCAL = 8,    /* an int in a register, which may be the low half of something that has no name */
	SIGNED = 16,
	UNSIGNED = 32, /* an int in memory may be either */
	BYTE = 64,     /* a register in which there is a variable of 8 bits */
	SHORT = 128,
};

static bool is_with_constant(const struct lp_term *term, enum lp_term_kind kind, uint64_t least, uint64_t most)
{
	return term->kind == kind && term->b->kind == LP_TERM_CONSTANT && term->b->number >= least &&
	       term->b->number <= most;
}

static bool is_in_register(const struct lp_scope *scope, Dwarf_Die *variable, const struct lp_term *wanted)
{
	Dwarf_Attribute attribute;
	struct lp_operations place;

	if (!dwarf_attr(variable, DW_AT_location, &attribute) ||
	    !lp_location_at_site(&attribute, variable, scope->site, &place))
		return false;

	uint8_t first = place.items->atom;
	bool is_entry_value = place.count == 2 && (first == DW_OP_entry_value || first == DW_OP_GNU_entry_value);
	bool is_read_now = scope->moment == LP_NOW && (!is_entry_value || scope->site->is_at_entry);
	Dwarf_Attribute inner;
	Dwarf_Op *named = (Dwarf_Op *)place.items;

	if (is_entry_value &&
	    (dwarf_getlocation_attr(&attribute, named, &inner) || dwarf_getlocation(&inner, &named, &place.count)))
		return false;
	return place.count == 1 && named->atom == DW_OP_reg0 + wanted->number &&
	       is_read_now == (wanted->moment == LP_NOW);
}

static unsigned int inputs_in_register(const struct lp_scope *scope, const struct lp_term *wanted)
{
	unsigned int inputs = 0;
	bool is_parameter = false;

	for (Dwarf_Die *block = scope->site->scopes;
	     block && block + 1 < scope->site->scopes + scope->site->scope_count; block++) {
		LP_EACH_CHILD(child, block) {
			int tag = dwarf_tag(&child);

			if ((tag != DW_TAG_variable && tag != DW_TAG_formal_parameter) ||
			    !is_in_register(scope, &child, wanted))
				continue;

			const struct lp_type *type = lp_scope_type_of(scope, &child);

			if (type->size * 8 > LP_INT_BITS)
				return WORD;
			inputs |= type->is_signed || type->size * 8 < LP_INT_BITS ? SIGNED : UNSIGNED;
			inputs |= type->size == 1 ? BYTE : type->size == 2 ? SHORT : 0;
			is_parameter |= tag == DW_TAG_formal_parameter && dwarf_tag(block) == DW_TAG_subprogram;
		}
	}
	return inputs ? inputs | (is_parameter ? 0 : LOCAL) : UNNAMED;
}

static unsigned int inputs_of(const struct lp_scope *scope, const struct lp_term *term)
{
	if (!term || term->kind == LP_TERM_CONSTANT)
		return 0;
	if (term->kind == LP_TERM_REGISTER)
		return inputs_in_register(scope, term);
	if (term->kind == LP_TERM_LOAD)
		return term->size * 8 > LP_INT_BITS ? UNNAMED : SIGNED | UNSIGNED;
	if (!term->a)
		return WORD;
	if (is_with_constant(term, LP_TERM_BIT_AND, UINT32_MAX, UINT32_MAX) ||
	    is_with_constant(term, LP_TERM_SHIFT_RIGHT_SIGNED, LP_INT_BITS, LP_INT_BITS))
		return EXTENDED;
	if (is_with_constant(term, LP_TERM_SIGN_EXTEND, LP_INT_BITS, LP_INT_BITS))
		return scope->site->habits.masks_ints ? EXTENDED : inputs_of(scope, term->a);

	/* A char or a short is extended in the same way, whether to an int or to a word. */
	if (term->kind == LP_TERM_SIGN_EXTEND || is_with_constant(term, LP_TERM_BIT_AND, 0, UINT16_MAX) ||
	    is_with_constant(term, LP_TERM_SHIFT_RIGHT_SIGNED, LP_INT_BITS + 1, 63))
		return 0;
	return (term->kind == LP_TERM_REQUIRE ? 0 : inputs_of(scope, term->a)) | inputs_of(scope, term->b) |
	       inputs_of(scope, term->c);
}

/* The bits that are set in any register or word of memory that goes into it. A slot may have more than its value. */
static const struct lp_term *input_bits(struct lp_arena *arena, const struct lp_term *term)
{
	if (!term || term->kind == LP_TERM_CONSTANT || (term->kind == LP_TERM_LOAD && term->a->is_mapped))
		return lp_term_constant(arena, 0);
	if (!term->a || term->kind == LP_TERM_LOAD)
		return term;
	if (term->kind == LP_TERM_REQUIRE)
		return input_bits(arena, term->b);
	return lp_term_binary(arena, LP_TERM_BIT_OR, input_bits(arena, term->a), input_bits(arena, term->b));
}

static bool is_part_of_extension(const Dwarf_Op *op)
{
	static const uint64_t masks_and_shifts[] = { UINT8_MAX, UINT16_MAX, UINT32_MAX, 64 - 8, 64 - 16, 64 - 32 };

	for (size_t i = 0; i < LP_COUNT(masks_and_shifts); i++)
		if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts && op->number == masks_and_shifts[i])
			return true;
	return op->atom == DW_OP_convert || op->atom == DW_OP_GNU_convert;
}

/* A variable of 64 bits has an operation on ints in it only if the result is then extended. */
static bool may_be_on_ints(struct lp_operations operations, const Dwarf_Op *op)
{
	if (operations.value_type && operations.value_type->size * 8 <= LP_INT_BITS)
		return true;
	while (++op < operations.items + operations.count) {
		if (is_part_of_extension(op))
			return true;
	}
	return false;
}

/* SIGNED, UNSIGNED or both. gcc writes DW_OP_div for unsigned ints too, and LLVM's DW_OP_mod is signed. */
static unsigned int signs_of(const struct lp_scope *scope, struct lp_operations operations, const Dwarf_Op *op,
			     unsigned int inputs)
{
	bool is_always_signed = scope->site->habits.divides_with_sign;

	if (op->atom == DW_OP_shr || (op->atom == DW_OP_mod && !is_always_signed))
		return UNSIGNED;
	if (op->atom != DW_OP_div || is_always_signed)
		return SIGNED;
	if (!operations.value_type)
		return SIGNED | UNSIGNED;
	return (inputs & (SIGNED | UNSIGNED)) | (operations.value_type->is_signed ? SIGNED : UNSIGNED);
}

static const struct lp_term *as_int_operand(const struct lp_scope *scope, struct lp_operations operations,
					    const Dwarf_Op *op, const struct lp_term *operand)
{
	if (!operations.attribute || operand->kind == LP_TERM_CONSTANT || !may_be_on_ints(operations, op))
		return operand;

	struct lp_arena *arena = scope->arena;
	unsigned int inputs = inputs_of(scope, operand), signs = signs_of(scope, operations, op, inputs);
	const struct lp_term *as_int = lp_term_extend(arena, operand, LP_INT_BITS, signs & SIGNED);

	/* LLVM masks a register to say that it holds an int, whereas gcc extends an int to make it a word. */
	if (inputs & EXTENDED && scope->site->habits.masks_ints)
		return as_int;
	if (inputs & (WORD | EXTENDED))
		return operand;
	if (signs == (SIGNED | UNSIGNED))
		as_int = lp_term_extend(arena, operand, LP_INT_BITS - 1, false);
	if (inputs && !(inputs & (UNNAMED | LOCAL)) && signs != (SIGNED | UNSIGNED))
		return as_int;

	/* Each hit must then show that it makes no difference, or that the operand is no int. */
	const struct lp_term *is_certain = lp_term_binary(arena, LP_TERM_EQUAL, operand, as_int);

	if (inputs & UNNAMED)
		is_certain = lp_term_binary(
			arena, LP_TERM_OR, is_certain,
			lp_term_with(arena, LP_TERM_SHIFT_RIGHT_UNSIGNED, input_bits(arena, operand), LP_INT_BITS));
	return lp_term_require(arena, is_certain, operand, LP_AMBIGUOUS);
}

/*
 * gcc does the same in 8 or 16 bits, where it has narrowed an operation, and nothing tells that from one on an int
 * whose result is then cut down. So the operand must have the same value in both.
 */
const struct lp_term *lp_untyped_operand(const struct lp_scope *scope, struct lp_operations operations,
					 const Dwarf_Op *op, const struct lp_term *operand)
{
	const struct lp_term *as_int = as_int_operand(scope, operations, op, operand);
	const struct lp_type *type = operations.value_type;

	if (!scope->site->habits.narrows_silently || !type || operand->kind == LP_TERM_CONSTANT)
		return as_int;

	unsigned int inputs = inputs_of(scope, operand);
	unsigned int bits = type->size == 1 ? 8 : type->size == 2 ? 16 : inputs & BYTE ? 8 : inputs & SHORT ? 16 : 0;
	bool is_shift = op->atom == DW_OP_shr || op->atom == DW_OP_shra;
	bool is_too_far =
		is_shift && op > operations.items && op[-1].atom >= DW_OP_lit0 + bits && op[-1].atom <= DW_OP_lit31;

	if (!bits || !inputs || is_too_far)
		return as_int;

	bool is_signed = is_shift ? op->atom == DW_OP_shra : type->is_signed;
	const struct lp_term *narrow = lp_term_extend(scope->arena, operand, bits, is_signed);

	return lp_term_require(scope->arena, lp_term_binary(scope->arena, LP_TERM_EQUAL, as_int, narrow), as_int,
			       LP_AMBIGUOUS);
}

const struct lp_term *lp_without_leftover_mask(struct lp_arena *arena, const struct lp_term *operand)
{
	if (!is_with_constant(operand, LP_TERM_BIT_AND, UINT32_MAX, UINT32_MAX) || operand->a->kind != LP_TERM_REGISTER)
		return operand;
	return lp_term_require(arena, lp_term_binary(arena, LP_TERM_EQUAL, operand, operand->a), operand, LP_AMBIGUOUS);
}

static bool are_next(struct lp_operations operations, const Dwarf_Op *op, const uint8_t *atoms, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (op + i == operations.items + operations.count || op[i].atom != atoms[i])
			return false;
	return true;
}

struct lp_extension lp_spelled_out_extension(const struct lp_site *site, struct lp_operations operations,
					     const Dwarf_Op *op)
{
	enum { WIDTH_AT = 6 };
	static const uint8_t with_sign[] = {
		DW_OP_dup, DW_OP_constu, DW_OP_shr, DW_OP_lit0, DW_OP_not, DW_OP_mul, [WIDTH_AT] = DW_OP_constu,
		DW_OP_shl, DW_OP_or
	};
	static const uint8_t with_zeros[] = { DW_OP_constu, DW_OP_and };
	struct lp_extension extension = { 0 };

	if (are_next(operations, op, with_sign, LP_COUNT(with_sign)) && op[WIDTH_AT].number <= LP_INT_BITS)
		extension = (struct lp_extension){ LP_COUNT(with_sign), op[WIDTH_AT].number, true };

	/* Right after a register, the same mask says that the register holds an int. */
	if (are_next(operations, op, with_zeros, LP_COUNT(with_zeros)) && op->number == UINT32_MAX &&
	    op > operations.items && !lp_is_based_register(op - 1))
		extension = (struct lp_extension){ LP_COUNT(with_zeros), LP_INT_BITS, false };
	return extension.length && site->habits.spells_out_extensions ? extension : (struct lp_extension){ 0 };
}
