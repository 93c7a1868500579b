/* DWARF's stack machine, run on terms instead of numbers. An operation that is not here makes the value unknown. */
#include "variables.h"

enum { STACK_SIZE = 32, MAX_STEPS = 2000, MAX_NESTING = 3 };

struct operand {
	const struct lp_term *term; /* extended by its type's sign; a float is held as a double */
	const struct lp_type *type; /* NULL for DWARF's generic word */
};

struct machine {
	const struct lp_scope *scope;
	struct lp_arena *arena;
	struct lp_operations operations;
	struct operand stack[STACK_SIZE];
	size_t height;
	unsigned int depth, *steps;
	const char *failure;
};

static const char unsupported[] = "its location uses an unsupported DWARF operation";

static void push(struct machine *machine, const struct lp_term *term, const struct lp_type *type)
{
	if (machine->height == STACK_SIZE)
		machine->failure = unsupported;
	else
		machine->stack[machine->height++] = (struct operand){ term, type };
}

static struct operand peek(struct machine *machine, uint64_t from_top)
{
	if (from_top < machine->height)
		return machine->stack[machine->height - 1 - from_top];
	return (struct operand){ lp_term_unknown(machine->arena, LP_OPTIMISED_OUT), NULL };
}

static struct operand pop(struct machine *machine)
{
	struct operand top = peek(machine, 0);

	machine->height -= machine->height > 0;
	return top;
}

static bool is_float(const struct lp_type *type)
{
	return type && type->kind == LP_TYPE_FLOAT;
}

/* Pushes the value that some bits have in a type. */
static void push_bits(struct machine *machine, const struct lp_term *bits, const struct lp_type *type)
{
	if (is_float(type) && type->size == sizeof(float))
		bits = lp_term_unary(machine->arena, LP_TERM_REAL_FROM_SINGLE, bits);
	else if (type && !is_float(type))
		bits = lp_term_extend(machine->arena, bits, type->size * 8, type->is_signed);
	push(machine, bits, type);
}

static const struct lp_term *bits_of(struct machine *machine, struct operand operand)
{
	if (is_float(operand.type) && operand.type->size == sizeof(float))
		return lp_term_unary(machine->arena, LP_TERM_REAL_TO_SINGLE, operand.term);
	return operand.term;
}

static const struct lp_type *operation_type(struct machine *machine, const Dwarf_Op *op)
{
	Dwarf_Die die;

	if (dwarf_getlocation_die(machine->operations.attribute, op, &die) == 0) {
		const struct lp_type *type = lp_type_from_die(machine->scope->variables, &die);

		if (type->size && type->size <= sizeof(uint64_t) && (lp_type_is_integer(type) || is_float(type)))
			return type;
	}
	machine->failure = "computed in more than 64 bits";
	return NULL;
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

/* LLVM mixes typed and generic operands, against the rules. Both then have the type that one has. */
static void share_type(struct machine *machine, struct operand *a, struct operand *b)
{
	if (!a->type == !b->type || !lp_site_is_from_llvm(machine->scope->site))
		return;
	if (a->type && a->type->size == sizeof(uint64_t))
		b->term = lp_without_stray_mask(machine->arena, b->term);
	a->type = b->type = a->type ?: b->type;
}

/* An operand whose upper bits affect the lower bits of the result. */
static const struct lp_term *whole(struct machine *machine, const Dwarf_Op *op, struct operand operand, bool is_signed)
{
	if (!operand.type)
		return lp_untyped_operand(machine->scope, machine->operations, op, operand.term);
	if (is_float(operand.type))
		return operand.term;
	return lp_term_extend(machine->arena, operand.term, operand.type->size * 8, is_signed);
}

static void apply(struct machine *machine, const Dwarf_Op *operation, const struct binary_operator *op)
{
	struct operand b = pop(machine), a = pop(machine);
	bool is_division = op->atom == DW_OP_div || op->atom == DW_OP_mod;
	bool is_right_shift = op->atom == DW_OP_shr || op->atom == DW_OP_shra;

	if (!op->is_comparison)
		share_type(machine, &a, &b);

	/* LLVM describes only signed divisions, whatever types it gives the operands. */
	bool is_signed = (is_division && lp_site_is_from_llvm(machine->scope->site)) ||
			 (a.type ? a.type->is_signed : !op->is_unsigned);
	enum lp_term_kind kind = is_float(a.type) ? op->on_real : is_signed ? op->on_signed : op->on_unsigned;

	if (kind == LP_TERM_UNKNOWN || (!a.type != !b.type && op->is_comparison)) {
		machine->failure = unsupported;
		return;
	}
	if (is_division) {
		a.term = whole(machine, operation, a, is_signed);
		b.term = whole(machine, operation, b, is_signed);
	} else if (is_right_shift && (a.type || b.term->kind != LP_TERM_CONSTANT || b.term->number < LP_INT_BITS)) {
		a.term = whole(machine, operation, a, op->atom == DW_OP_shra);
	}

	struct operand result = { op->is_swapped ? lp_term_binary(machine->arena, kind, b.term, a.term)
						 : lp_term_binary(machine->arena, kind, a.term, b.term),
				  op->is_comparison ? NULL : a.type };

	push_bits(machine, bits_of(machine, result), result.type);
}

static bool run_arithmetic(struct machine *machine, const Dwarf_Op *op)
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

	struct operand a = pop(machine);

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
	push_bits(machine, result, a.type);
	return !is_float(a.type);
}

static bool run_shuffle(struct machine *machine, const Dwarf_Op *op)
{
	struct operand top, second, third;

	switch (op->atom) {
	case DW_OP_dup:
	case DW_OP_over:
	case DW_OP_pick:
		top = peek(machine, op->atom == DW_OP_pick ? op->number : op->atom == DW_OP_over);
		push(machine, top.term, top.type);
		return true;
	case DW_OP_drop:
		pop(machine);
		return true;
	case DW_OP_swap:
		top = pop(machine);
		second = pop(machine);
		push(machine, top.term, top.type);
		push(machine, second.term, second.type);
		return true;
	case DW_OP_rot:
		top = pop(machine);
		second = pop(machine);
		third = pop(machine);
		push(machine, top.term, top.type);
		push(machine, third.term, third.type);
		push(machine, second.term, second.type);
		return true;
	default:
		return op->atom == DW_OP_nop;
	}
}

static void convert(struct machine *machine, const struct lp_type *type)
{
	struct operand from = pop(machine), to = { from.term, type };

	if (is_float(from.type) && !is_float(type))
		to.term = lp_term_unary(machine->arena, LP_TERM_REAL_TO_SIGNED, from.term);
	else if (!is_float(from.type) && is_float(type))
		to.term = lp_term_unary(machine->arena,
					from.type && from.type->is_signed ? LP_TERM_REAL_FROM_SIGNED
									  : LP_TERM_REAL_FROM_UNSIGNED,
					from.term);
	push_bits(machine, bits_of(machine, to), type);
}

static const struct lp_term *load(struct machine *machine, uint64_t size)
{
	const struct lp_term *address = pop(machine).term;

	if (size != 1 && size != 2 && size != 4 && size != 8)
		return lp_term_unknown(machine->arena, unsupported);
	return lp_term_new(
		machine->arena,
		(struct lp_term){ .kind = LP_TERM_LOAD, .moment = machine->scope->moment, .a = address, .size = size });
}

static const struct lp_term *typed_constant(struct machine *machine, const Dwarf_Op *op)
{
	Dwarf_Attribute value;
	Dwarf_Block block;
	uint64_t bits = 0;

	if (dwarf_getlocation_attr(machine->operations.attribute, op, &value) || dwarf_formblock(&value, &block))
		return lp_term_unknown(machine->arena, unsupported);
	memcpy(&bits, block.data, LP_MIN(block.length, sizeof(bits)));
	return lp_term_constant(machine->arena, bits);
}

static bool run_typed(struct machine *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		push_bits(machine, typed_constant(machine, op), operation_type(machine, op));
		return true;
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		push_bits(machine, lp_scope_register(machine->scope, op->number), operation_type(machine, op));
		return true;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		push_bits(machine, load(machine, op->number), operation_type(machine, op));
		return true;
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		convert(machine, op->number ? operation_type(machine, op) : NULL);
		return true;
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		push_bits(machine, bits_of(machine, pop(machine)), op->number ? operation_type(machine, op) : NULL);
		return true;
	default:
		return false;
	}
}

/* An operand of the address table: an address, or the offset of a thread-local variable. */
static const struct lp_term *indexed(struct machine *machine, const Dwarf_Op *op, bool is_address)
{
	Dwarf_Attribute value;
	uint64_t number;

	if (dwarf_getlocation_attr(machine->operations.attribute, op, &value) ||
	    (is_address ? dwarf_formaddr(&value, &number) : dwarf_formudata(&value, &number)))
		return lp_term_unknown(machine->arena, unsupported);
	if (is_address)
		return lp_scope_address(machine->scope, number);
	return lp_term_constant(machine->arena, lp_scope_indexed_thread_offset(machine->scope, number));
}

static const struct lp_term *entry_value(struct machine *machine, const Dwarf_Op *op)
{
	struct lp_scope on_entry = *machine->scope;
	Dwarf_Attribute inner;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_getlocation_attr(machine->operations.attribute, op, &inner) ||
	    dwarf_getlocation(&inner, &operations, &count))
		return lp_term_unknown(machine->arena, unsupported);
	if (!on_entry.site->is_at_entry) {
		if (on_entry.moment != LP_NOW || on_entry.callee)
			return lp_term_unknown(machine->arena, LP_OPTIMISED_OUT);
		on_entry.moment = LP_ENTRY_VALUE;
	}
	return lp_operations_value(&on_entry, (struct lp_operations){ &inner, operations, .count = count },
				   machine->depth + 1);
}

static const struct lp_term *other_variable(struct machine *machine, const Dwarf_Op *op)
{
	Dwarf_Die variable;

	if (dwarf_getlocation_die(machine->operations.attribute, op, &variable))
		return lp_term_unknown(machine->arena, unsupported);

	if (op->atom == DW_OP_GNU_parameter_ref)
		return lp_scope_removed_parameter(machine->scope, &variable);

	struct lp_object object = lp_scope_locate(machine->scope, &variable, machine->depth + 1);

	return lp_object_word(machine->arena, &object);
}

/* What an operation pushes, if that is all that it does; otherwise NULL. */
static const struct lp_term *pushed_by(struct machine *machine, const Dwarf_Op *op)
{
	const struct lp_scope *scope = machine->scope;
	struct lp_arena *arena = machine->arena;
	Dwarf_Attribute *attribute = machine->operations.attribute;

	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		return lp_term_constant(arena, op->atom - DW_OP_lit0);
	if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		return lp_term_constant(arena, op->number);
	if (lp_is_based_register(op))
		return lp_based_register(scope, machine->operations, op);

	switch (op->atom) {
	case DW_OP_bregx:
		return lp_term_with(arena, LP_TERM_ADD, lp_scope_register(scope, op->number), op->number2);
	case DW_OP_fbreg: /* neither this nor the next may lead back to itself */
		if (!attribute || dwarf_whatattr(attribute) == DW_AT_frame_base)
			return NULL;
		return lp_term_with(arena, LP_TERM_ADD, lp_scope_frame_base(scope), op->number);
	case DW_OP_call_frame_cfa:
		return attribute ? lp_scope_cfa(scope) : NULL;
	case DW_OP_addr:
		if (op + 1 < machine->operations.items + machine->operations.count &&
		    op[1].atom == DW_OP_GNU_push_tls_address)
			return lp_term_constant(arena, op->number);
		return lp_scope_address(scope, op->number);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return indexed(machine, op, true);
	case DW_OP_constx:
	case DW_OP_GNU_const_index:
		return indexed(machine, op, false);
	case DW_OP_deref:
		return load(machine, sizeof(uint64_t));
	case DW_OP_deref_size:
		return load(machine, op->number);
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return lp_scope_thread_local(scope, pop(machine).term);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return attribute && dwarf_whatattr(attribute) != DW_AT_frame_base ? entry_value(machine, op) : NULL;
	case DW_OP_GNU_variable_value:
	case DW_OP_GNU_parameter_ref:
		return attribute && dwarf_whatattr(attribute) != DW_AT_frame_base ? other_variable(machine, op) : NULL;
	default:
		return NULL;
	}
}

/* The index of the operation that a branch leads to; the count for the end. */
static size_t branch_target(struct machine *machine, size_t index)
{
	enum { BRANCH_SIZE = 3 };
	const Dwarf_Op *ops = machine->operations.items;
	uint64_t offset = ops[index].offset + BRANCH_SIZE + (int16_t)ops[index].number;
	size_t target = 0;

	while (target < machine->operations.count && ops[target].offset < offset)
		target++;
	return target;
}

/* Only an int is sure to become a word. */
static bool run_extension(struct machine *machine, size_t *index)
{
	struct lp_extension extension =
		lp_spelled_out_extension(machine->scope->site, machine->operations, &machine->operations.items[*index]);

	if (!extension.length)
		return false;
	push(machine, lp_term_extend(machine->arena, pop(machine).term, extension.bits, extension.is_signed),
	     extension.bits == LP_INT_BITS ? lp_type_integer(sizeof(uint64_t), extension.is_signed) : NULL);
	*index += extension.length;
	return true;
}

/* Runs from an operation to the end, and gives the bits on top of the stack. Both ways of a branch are taken. */
static const struct lp_term *run(struct machine *machine, size_t index)
{
	while (index < machine->operations.count && !machine->failure) {
		const Dwarf_Op *op = &machine->operations.items[index];
		const struct lp_term *term = pushed_by(machine, op);

		if (++*machine->steps > MAX_STEPS)
			return lp_term_unknown(machine->arena, "too complex to compute");
		if (op->atom == DW_OP_bra) {
			const struct lp_term *test = pop(machine).term;
			struct machine taken = *machine;
			const struct lp_term *then = run(&taken, branch_target(machine, index));

			return lp_term_select(machine->arena, test, then, run(machine, index + 1));
		}
		if (run_extension(machine, &index))
			continue;
		if (term)
			push(machine, term, NULL);
		else if (op->atom != DW_OP_skip && !run_arithmetic(machine, op) && !run_shuffle(machine, op) &&
			 !run_typed(machine, op))
			machine->failure = unsupported;
		index = op->atom == DW_OP_skip ? branch_target(machine, index) : index + 1;
	}
	return machine->failure ? lp_term_unknown(machine->arena, machine->failure) : bits_of(machine, pop(machine));
}

static bool names_register(const Dwarf_Op *op, uint64_t *number)
{
	*number = op->atom == DW_OP_regx ? op->number : (uint64_t)op->atom - DW_OP_reg0;
	return op->atom == DW_OP_regx || (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31);
}

const struct lp_term *lp_operations_value(const struct lp_scope *scope, struct lp_operations operations,
					  unsigned int depth)
{
	/* Each level may start another at every step, so the deeper ones get few steps. */
	unsigned int steps = depth ? MAX_STEPS - (depth > 1 ? 4 : 64) : 0;
	struct machine machine = {
		.scope = scope, .arena = scope->arena, .operations = operations, .depth = depth, .steps = &steps
	};
	uint64_t number;

	if (depth > MAX_NESTING)
		return lp_term_unknown(scope->arena, "too complex to compute");
	if (operations.count == 1 && names_register(operations.items, &number))
		return lp_scope_register(scope, number);
	return run(&machine, 0);
}
