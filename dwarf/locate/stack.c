/* Arithmetic on the stack of DWARF's machine. */
#include "stack.h"

void lp_stack_push(struct lp_stack_machine *machine, const struct lp_term *term, const struct lp_type *type)
{
	if (machine->height == LP_STACK_SIZE)
		machine->failure = LP_UNSUPPORTED_OPERATION;
	else
		machine->stack[machine->height++] = (struct lp_operand_entry){ term, type };
}

static struct lp_operand_entry peek(struct lp_stack_machine *machine, uint64_t from_top)
{
	if (from_top < machine->height)
		return machine->stack[machine->height - 1 - from_top];
	return (struct lp_operand_entry){ lp_term_unknown(machine->arena, LP_OPTIMISED_OUT), NULL };
}

struct lp_operand_entry lp_stack_pop(struct lp_stack_machine *machine)
{
	struct lp_operand_entry top = peek(machine, 0);

	machine->height -= machine->height > 0;
	return top;
}

static bool is_float(const struct lp_type *type)
{
	return type && type->kind == LP_TYPE_FLOAT;
}

void lp_stack_push_bits(struct lp_stack_machine *machine, const struct lp_term *bits, const struct lp_type *type)
{
	if (is_float(type) && type->size == sizeof(float))
		bits = lp_term_unary(machine->arena, LP_TERM_REAL_FROM_SINGLE, bits);
	else if (type && !is_float(type))
		bits = lp_term_extend(machine->arena, bits, type->size * 8, type->is_signed);
	lp_stack_push(machine, bits, type);
}

static const struct lp_term *bits_of(struct lp_stack_machine *machine, struct lp_operand_entry operand)
{
	if (is_float(operand.type) && operand.type->size == sizeof(float))
		return lp_term_unary(machine->arena, LP_TERM_REAL_TO_SINGLE, operand.term);
	return operand.term;
}

/* How each of DWARF's binary operators is done on signed, unsigned and real operands. */
static const struct binary_operator {
	uint8_t atom;
	enum lp_term_kind on_signed, on_unsigned, on_real;
	bool is_swapped, is_comparison, is_unsigned;
} binary_operators[] = {
	{ DW_OP_plus, LP_TERM_ADD, LP_TERM_ADD, .on_real = LP_TERM_REAL_ADD },
	{ DW_OP_minus, LP_TERM_SUBTRACT, LP_TERM_SUBTRACT, .on_real = LP_TERM_REAL_SUBTRACT },
	{ DW_OP_mul, LP_TERM_MULTIPLY, LP_TERM_MULTIPLY, .on_real = LP_TERM_REAL_MULTIPLY },
	{ DW_OP_div, LP_TERM_DIVIDE_SIGNED, LP_TERM_DIVIDE_UNSIGNED, .on_real = LP_TERM_REAL_DIVIDE },
	{ DW_OP_mod, LP_TERM_REMAINDER_SIGNED, LP_TERM_REMAINDER_UNSIGNED, .is_unsigned = true },
	{ DW_OP_and, LP_TERM_BIT_AND, .on_unsigned = LP_TERM_BIT_AND },
	{ DW_OP_or, LP_TERM_BIT_OR, .on_unsigned = LP_TERM_BIT_OR },
	{ DW_OP_xor, LP_TERM_BIT_XOR, .on_unsigned = LP_TERM_BIT_XOR },
	{ DW_OP_shl, LP_TERM_SHIFT_LEFT, .on_unsigned = LP_TERM_SHIFT_LEFT },
	{ DW_OP_shr, LP_TERM_SHIFT_RIGHT_UNSIGNED, .on_unsigned = LP_TERM_SHIFT_RIGHT_UNSIGNED },
	{ DW_OP_shra, LP_TERM_SHIFT_RIGHT_SIGNED, .on_unsigned = LP_TERM_SHIFT_RIGHT_SIGNED },
	{ DW_OP_eq, LP_TERM_EQUAL, LP_TERM_EQUAL, LP_TERM_REAL_EQUAL, .is_comparison = true },
	{ DW_OP_ne, LP_TERM_NOT_EQUAL, LP_TERM_NOT_EQUAL, .is_comparison = true },
	{ DW_OP_lt, LP_TERM_LESS_SIGNED, LP_TERM_LESS_UNSIGNED, LP_TERM_REAL_LESS, .is_comparison = true },
	{ DW_OP_gt, LP_TERM_LESS_SIGNED, LP_TERM_LESS_UNSIGNED, LP_TERM_REAL_LESS, true, .is_comparison = true },
	{ DW_OP_le, LP_TERM_LESS_EQUAL_SIGNED, LP_TERM_LESS_EQUAL_UNSIGNED, LP_TERM_REAL_LESS_EQUAL,
	  .is_comparison = true },
	{ DW_OP_ge, LP_TERM_LESS_EQUAL_SIGNED, LP_TERM_LESS_EQUAL_UNSIGNED, LP_TERM_REAL_LESS_EQUAL, true,
	  .is_comparison = true },
};

/* Where typed and generic operands are mixed, both have the type that one has. */
static void share_type(struct lp_stack_machine *machine, struct lp_operand_entry *a, struct lp_operand_entry *b)
{
	if (!a->type == !b->type || !machine->scope->site->habits.mixes_operand_types)
		return;
	if (a->type && a->type->size == sizeof(uint64_t))
		b->term = lp_without_leftover_mask(machine->arena, b->term);
	a->type = b->type = a->type ?: b->type;
}

/* An operand whose upper bits affect the lower bits of the result. */
static const struct lp_term *whole(struct lp_stack_machine *machine, const Dwarf_Op *op,
				   struct lp_operand_entry operand, bool is_signed)
{
	if (!operand.type)
		return lp_untyped_operand(machine->scope, machine->operations, op, operand.term);
	if (is_float(operand.type))
		return operand.term;
	return lp_term_extend(machine->arena, operand.term, operand.type->size * 8, is_signed);
}

static void apply(struct lp_stack_machine *machine, const Dwarf_Op *operation, const struct binary_operator *op)
{
	struct lp_operand_entry b = lp_stack_pop(machine), a = lp_stack_pop(machine);
	bool is_division = op->atom == DW_OP_div || op->atom == DW_OP_mod;
	bool is_right_shift = op->atom == DW_OP_shr || op->atom == DW_OP_shra;

	if (!op->is_comparison)
		share_type(machine, &a, &b);

	bool is_signed = (is_division && machine->scope->site->habits.divides_with_sign) ||
			 (a.type ? a.type->is_signed : !op->is_unsigned);
	enum lp_term_kind kind = is_float(a.type) ? op->on_real : is_signed ? op->on_signed : op->on_unsigned;

	if (kind == LP_TERM_UNKNOWN || (!a.type != !b.type && op->is_comparison)) {
		machine->failure = LP_UNSUPPORTED_OPERATION;
		return;
	}
	if (is_division) {
		a.term = whole(machine, operation, a, is_signed);
		b.term = whole(machine, operation, b, is_signed);
	} else if (is_right_shift && (a.type || b.term->kind != LP_TERM_CONSTANT || b.term->number < LP_INT_BITS)) {
		a.term = whole(machine, operation, a, op->atom == DW_OP_shra);
	}

	struct lp_operand_entry result = { op->is_swapped ? lp_term_binary(machine->arena, kind, b.term, a.term)
							  : lp_term_binary(machine->arena, kind, a.term, b.term),
					   op->is_comparison ? NULL : a.type };

	lp_stack_push_bits(machine, bits_of(machine, result), result.type);
}

static bool run_arithmetic(struct lp_stack_machine *machine, const Dwarf_Op *op)
{
	struct lp_arena *arena = machine->arena;

	for (size_t i = 0; i < LP_COUNT(binary_operators); i++) {
		if (binary_operators[i].atom == op->atom) {
			apply(machine, op, &binary_operators[i]);
			return true;
		}
	}
	if (op->atom != DW_OP_plus_uconst && op->atom != DW_OP_neg && op->atom != DW_OP_not && op->atom != DW_OP_abs)
		return false;

	struct lp_operand_entry a = lp_stack_pop(machine);

	if (op->atom == DW_OP_abs && !a.type)
		a.term = whole(machine, op, a, true);

	const struct lp_term *zero = lp_term_constant(arena, 0);
	const struct lp_term *result = lp_term_binary(arena, LP_TERM_SUBTRACT, zero, a.term);

	if (op->atom == DW_OP_plus_uconst)
		result = lp_term_with(arena, LP_TERM_ADD, a.term, op->number);
	else if (op->atom == DW_OP_not)
		result = lp_term_with(arena, LP_TERM_BIT_XOR, a.term, UINT64_MAX);
	else if (op->atom == DW_OP_abs)
		result =
			lp_term_select(arena, lp_term_binary(arena, LP_TERM_LESS_SIGNED, a.term, zero), result, a.term);
	lp_stack_push_bits(machine, result, a.type);
	return !is_float(a.type);
}

/* Moves the top entry below the others of the topmost few. */
static void rotate(struct lp_stack_machine *machine, unsigned int count)
{
	struct lp_operand_entry entries[3];

	for (unsigned int i = 0; i < count; i++)
		entries[i] = lp_stack_pop(machine);
	for (unsigned int i = count; i; i--)
		lp_stack_push(machine, entries[i % count].term, entries[i % count].type);
}

static bool run_shuffle(struct lp_stack_machine *machine, const Dwarf_Op *op)
{
	struct lp_operand_entry picked = peek(machine, op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over);

	if (op->atom == DW_OP_dup || op->atom == DW_OP_over || op->atom == DW_OP_pick)
		lp_stack_push(machine, picked.term, picked.type);
	else if (op->atom == DW_OP_drop)
		lp_stack_pop(machine);
	else if (op->atom == DW_OP_swap || op->atom == DW_OP_rot)
		rotate(machine, op->atom == DW_OP_swap ? 2 : 3);
	else
		return op->atom == DW_OP_nop;
	return true;
}

void lp_stack_convert(struct lp_stack_machine *machine, const struct lp_type *type)
{
	struct lp_operand_entry from = lp_stack_pop(machine), to = { from.term, type };

	if (is_float(from.type) && !is_float(type))
		to.term = lp_term_unary(machine->arena, LP_TERM_REAL_TO_SIGNED, from.term);
	else if (!is_float(from.type) && is_float(type))
		to.term = lp_term_unary(machine->arena,
					from.type && from.type->is_signed ? LP_TERM_REAL_FROM_SIGNED
									  : LP_TERM_REAL_FROM_UNSIGNED,
					from.term);
	lp_stack_push_bits(machine, bits_of(machine, to), type);
}

const struct lp_term *lp_stack_pop_bits(struct lp_stack_machine *machine)
{
	return bits_of(machine, lp_stack_pop(machine));
}

bool lp_stack_run(struct lp_stack_machine *machine, const Dwarf_Op *op)
{
	return run_arithmetic(machine, op) || run_shuffle(machine, op);
}
