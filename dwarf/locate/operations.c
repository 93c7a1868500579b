/* DWARF's stack machine, run on terms instead of numbers. An operation that is not here makes the value unknown. */
#include "stack.h"

enum { MAX_STEPS = 2000, MAX_NESTING = 3 };

static const struct lp_type *operation_type(struct lp_stack_machine *machine, const Dwarf_Op *op)
{
	Dwarf_Die die;

	if (dwarf_getlocation_die(machine->operations.attribute, op, &die) == 0) {
		const struct lp_type *type = lp_type_from_die(&machine->scope->variables->types, &die);

		if (type->size && type->size <= sizeof(uint64_t) &&
		    (lp_type_is_integer(type) || type->kind == LP_TYPE_FLOAT))
			return type;
	}
	machine->failure = "computed in more than 64 bits";
	return NULL;
}

static const struct lp_term *load(struct lp_stack_machine *machine, uint64_t size)
{
	const struct lp_term *address = lp_stack_pop(machine).term;

	if (size != 1 && size != 2 && size != 4 && size != 8)
		return lp_term_unknown(machine->arena, LP_UNSUPPORTED_OPERATION);
	return lp_term_new(
		machine->arena,
		(struct lp_term){ .kind = LP_TERM_LOAD, .moment = machine->scope->moment, .a = address, .size = size });
}

static const struct lp_term *typed_constant(struct lp_stack_machine *machine, const Dwarf_Op *op)
{
	Dwarf_Attribute value;
	Dwarf_Block block;
	uint64_t bits = 0;

	if (dwarf_getlocation_attr(machine->operations.attribute, op, &value) || dwarf_formblock(&value, &block))
		return lp_term_unknown(machine->arena, LP_UNSUPPORTED_OPERATION);
	memcpy(&bits, block.data, LP_MIN(block.length, sizeof(bits)));
	return lp_term_constant(machine->arena, bits);
}

static bool run_typed(struct lp_stack_machine *machine, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_const_type:
	case DW_OP_GNU_const_type:
		lp_stack_push_bits(machine, typed_constant(machine, op), operation_type(machine, op));
		return true;
	case DW_OP_regval_type:
	case DW_OP_GNU_regval_type:
		lp_stack_push_bits(machine, lp_scope_register(machine->scope, op->number), operation_type(machine, op));
		return true;
	case DW_OP_deref_type:
	case DW_OP_GNU_deref_type:
		lp_stack_push_bits(machine, load(machine, op->number), operation_type(machine, op));
		return true;
	case DW_OP_convert:
	case DW_OP_GNU_convert:
		lp_stack_convert(machine, op->number ? operation_type(machine, op) : NULL);
		return true;
	case DW_OP_reinterpret:
	case DW_OP_GNU_reinterpret:
		lp_stack_push_bits(machine, lp_stack_pop_bits(machine),
				   op->number ? operation_type(machine, op) : NULL);
		return true;
	default:
		return false;
	}
}

/* An operand of the address table: an address, or the offset of a thread-local variable. */
static const struct lp_term *indexed(struct lp_stack_machine *machine, const Dwarf_Op *op, bool is_address)
{
	Dwarf_Attribute value;
	uint64_t number;

	if (dwarf_getlocation_attr(machine->operations.attribute, op, &value) ||
	    (is_address ? dwarf_formaddr(&value, &number) : dwarf_formudata(&value, &number)))
		return lp_term_unknown(machine->arena, LP_UNSUPPORTED_OPERATION);
	if (is_address)
		return lp_scope_address(machine->scope, number);
	return lp_term_constant(machine->arena, lp_scope_indexed_thread_offset(machine->scope, number));
}

static const struct lp_term *entry_value(struct lp_stack_machine *machine, const Dwarf_Op *op)
{
	struct lp_scope on_entry = *machine->scope;
	Dwarf_Attribute inner;
	Dwarf_Op *operations;
	size_t count;

	if (dwarf_getlocation_attr(machine->operations.attribute, op, &inner) ||
	    dwarf_getlocation(&inner, &operations, &count))
		return lp_term_unknown(machine->arena, LP_UNSUPPORTED_OPERATION);
	if (!on_entry.site->is_at_entry) {
		if (on_entry.moment != LP_NOW || on_entry.registers)
			return lp_term_unknown(machine->arena, LP_OPTIMISED_OUT);
		on_entry.moment = LP_ENTRY_VALUE;
	}
	return lp_operations_value(&on_entry, (struct lp_operations){ &inner, operations, .count = count },
				   machine->depth + 1);
}

static const struct lp_term *other_variable(struct lp_stack_machine *machine, const Dwarf_Op *op)
{
	Dwarf_Die variable;

	if (!machine->operations.value_of || dwarf_getlocation_die(machine->operations.attribute, op, &variable))
		return lp_term_unknown(machine->arena, LP_OPTIMISED_OUT);
	return machine->operations.value_of(machine->scope, op, &variable, machine->depth + 1);
}

static const struct lp_term *frame_base(const struct lp_scope *scope);

/* What an operation pushes, if that is all that it does; otherwise NULL. */
static const struct lp_term *pushed_by(struct lp_stack_machine *machine, const Dwarf_Op *op)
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
		return lp_frame_address(scope, machine->operations, frame_base(scope), (int64_t)op->number);
	case DW_OP_call_frame_cfa:
		return attribute ? lp_scope_cfa(scope) : NULL;
	case DW_OP_push_object_address:
		return machine->operations.object_address;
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
		return load(machine, lp_size_of_load(scope, machine->operations, op));
	case DW_OP_deref_size:
		return load(machine, op->number);
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return lp_scope_thread_local(scope, lp_stack_pop(machine).term);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return attribute && dwarf_whatattr(attribute) != DW_AT_frame_base ? entry_value(machine, op) : NULL;
	case DW_OP_GNU_variable_value:
	case DW_OP_GNU_parameter_ref:
		return other_variable(machine, op);
	default:
		return NULL;
	}
}

/* The index of the operation that a branch leads to; the count for the end. */
static size_t branch_target(struct lp_stack_machine *machine, size_t index)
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
static bool run_extension(struct lp_stack_machine *machine, size_t *index)
{
	struct lp_extension extension =
		lp_spelled_out_extension(machine->scope->site, machine->operations, &machine->operations.items[*index]);

	if (!extension.length)
		return false;
	lp_stack_push(machine,
		      lp_term_extend(machine->arena, lp_stack_pop(machine).term, extension.bits, extension.is_signed),
		      extension.bits == LP_INT_BITS ? lp_type_integer(sizeof(uint64_t), extension.is_signed) : NULL);
	*index += extension.length;
	return true;
}

/* Runs from an operation to the end, and gives the bits on top of the stack. Both ways of a branch are taken. */
static const struct lp_term *run(struct lp_stack_machine *machine, size_t index)
{
	while (index < machine->operations.count && !machine->failure) {
		const Dwarf_Op *op = &machine->operations.items[index];
		const struct lp_term *term = pushed_by(machine, op);

		if (++*machine->steps > MAX_STEPS)
			return lp_term_unknown(machine->arena, "too complex to compute");
		if (op->atom == DW_OP_bra) {
			const struct lp_term *test = lp_stack_pop(machine).term;
			struct lp_stack_machine taken = *machine;
			const struct lp_term *then = run(&taken, branch_target(machine, index));

			return lp_term_select(machine->arena, test, then, run(machine, index + 1));
		}
		if (run_extension(machine, &index))
			continue;
		if (term)
			lp_stack_push(machine, term, NULL);
		else if (op->atom != DW_OP_skip && !lp_stack_run(machine, op) && !run_typed(machine, op))
			machine->failure = LP_UNSUPPORTED_OPERATION;
		index = op->atom == DW_OP_skip ? branch_target(machine, index) : index + 1;
	}
	return machine->failure ? lp_term_unknown(machine->arena, machine->failure) : lp_stack_pop_bits(machine);
}

static bool names_register(const Dwarf_Op *op, uint64_t *number)
{
	*number = op->atom == DW_OP_regx ? op->number : (uint64_t)op->atom - DW_OP_reg0;
	return op->atom == DW_OP_regx || (op->atom >= DW_OP_reg0 && op->atom <= DW_OP_reg31);
}

/* The machine works on 64 bits, so in a 32-bit program it may only do what the high bits cannot affect. */
static bool works_in_32_bits(struct lp_operations operations)
{
	static const uint8_t harmless[] = { DW_OP_addr,
					    DW_OP_addrx,
					    DW_OP_fbreg,
					    DW_OP_call_frame_cfa,
					    DW_OP_plus_uconst,
					    DW_OP_plus,
					    DW_OP_minus,
					    DW_OP_mul,
					    DW_OP_neg,
					    DW_OP_not,
					    DW_OP_and,
					    DW_OP_or,
					    DW_OP_xor,
					    DW_OP_dup,
					    DW_OP_swap,
					    DW_OP_deref,
					    DW_OP_deref_size,
					    DW_OP_entry_value,
					    DW_OP_GNU_entry_value };

	for (const Dwarf_Op *op = operations.items; op < operations.items + operations.count; op++)
		if (!(op->atom >= DW_OP_lit0 && op->atom <= DW_OP_breg31) &&
		    !(op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts) &&
		    !memchr(harmless, op->atom, sizeof(harmless)))
			return false;
	return true;
}

const struct lp_term *lp_operations_value(const struct lp_scope *scope, struct lp_operations operations,
					  unsigned int depth)
{
	/* Each level may start another at every step, so the deeper ones get few steps. */
	unsigned int steps = depth ? MAX_STEPS - (depth > 1 ? 4 : 64) : 0;
	struct lp_stack_machine machine = {
		.scope = scope, .arena = scope->arena, .operations = operations, .depth = depth, .steps = &steps
	};
	uint64_t number;

	if (depth > MAX_NESTING)
		return lp_term_unknown(scope->arena, "too complex to compute");
	if (scope->variables->arch->is_32_bit && operations.attribute && scope->site->habits.language != LP_LANGUAGE_C)
		return lp_term_unknown(scope->arena, "of a 32-bit program, only C variables are read");
	if (operations.count == 1 && names_register(operations.items, &number))
		return lp_scope_register(scope, number);
	if (scope->variables->arch->is_32_bit && !works_in_32_bits(operations))
		return lp_term_unknown(scope->arena, LP_UNSUPPORTED_OPERATION);
	return run(&machine, 0);
}

const struct lp_term *lp_scope_cfa(const struct lp_scope *scope)
{
	const struct lp_arch *arch = scope->variables->arch;
	const struct lp_site *site = scope->site;
	const struct lp_term *stack = lp_scope_register(scope, arch->stack_pointer);

	if (lp_site_kind_is_in_caller(site->kind))
		return stack;
	if (site->is_at_entry && !lp_site_kind_is_return(site->kind))
		return lp_scope_mapped(scope, stack, arch->call_push_size);

	const struct lp_cfi_row *row = lp_scope_cfi(scope);

	if (!row && lp_site_kind_is_return(site->kind) && !site->is_inlined)
		return lp_scope_mapped(scope, stack, arch->call_push_size);
	if (!row)
		return lp_term_unknown(scope->arena, "no call frame information");
	if (row->cfa.kind == LP_CFI_REGISTER)
		return lp_scope_mapped(scope, lp_scope_register(scope, row->cfa.base_register), row->cfa.offset);

	struct lp_operations operations = { .items = row->cfa.operations, .count = row->cfa.operation_count };

	return lp_scope_mapped(scope, lp_operations_value(scope, operations, 0), 0);
}

/* A function that names the frame pointer as its base has none before its prologue or after its epilogue. */
static bool is_unset_frame_pointer(const struct lp_scope *scope, const struct lp_term *base)
{
	const struct lp_arch *arch = scope->variables->arch;
	const struct lp_cfi_row *row = lp_scope_cfi(scope);

	return base->kind == LP_TERM_REGISTER && base->number == arch->frame_pointer && row &&
	       !(row->changed >> arch->frame_pointer & 1);
}

static const struct lp_term *frame_base(const struct lp_scope *scope)
{
	Dwarf_Die *function = lp_site_outer_function(scope->site);
	Dwarf_Attribute attribute;
	struct lp_operations operations;

	if (!function || !dwarf_attr(function, DW_AT_frame_base, &attribute) ||
	    !lp_location_at_site(&attribute, function, scope->site, &operations))
		return lp_term_unknown(scope->arena, "no frame base");

	const struct lp_term *base = lp_operations_value(scope, operations, 0);

	if (is_unset_frame_pointer(scope, base))
		return lp_term_unknown(scope->arena, "the frame is not set up");
	return lp_scope_mapped(scope, base, 0);
}
