/*
 * When LLVM 14 spills an operand of a computed value to the stack, it leaves out the load, and so describes a
 * computation from the slot's address.
 */
#include "../locate/variables.h"

#include "internal/dwarf/code.h"

enum { MAX_BLOCK_DEPTH = 64 };

/* The register in which LLVM keeps the frame's base: the stack pointer or the frame pointer. */
static bool is_frame_base(const struct lp_scope *scope, unsigned int number)
{
	Dwarf_Die *function = lp_site_outer_function(scope->site);
	Dwarf_Attribute attribute;
	struct lp_operations base;

	return dwarf_attr(function, DW_AT_frame_base, &attribute) &&
	       lp_location_at_site(&attribute, function, scope->site, &base) && base.items->atom == DW_OP_reg0 + number;
}

struct spill_slot {
	const struct lp_scope *scope;
	const Dwarf_Op *place;
	bool is_from_base;
};

static bool starts_at(Dwarf_Die *variable, const struct spill_slot *slot)
{
	Dwarf_Attribute location;
	Dwarf_Op *first;
	size_t count;

	return dwarf_attr(variable, DW_AT_location, &location) && !lp_location_is_list(&location) &&
	       dwarf_getlocation(&location, &first, &count) == 0 && count && first->number == slot->place->number &&
	       (first->atom == slot->place->atom || (first->atom == DW_OP_fbreg && slot->is_from_base));
}

/* In the block or in one inside it. A number does not count, since it may be a spilled one itself. */
static bool has_object_at(Dwarf_Die *block, const struct spill_slot *slot, unsigned int depth)
{
	LP_EACH_CHILD(child, block) {
		if (starts_at(&child, slot)) {
			enum lp_type_kind kind = lp_scope_type_of(slot->scope, &child)->kind;

			if (kind == LP_TYPE_ARRAY || kind == LP_TYPE_STRUCT)
				return true;
		}
		if (depth < MAX_BLOCK_DEPTH && has_object_at(&child, slot, depth + 1))
			return true;
	}
	return false;
}

static bool is_loaded_from(struct lp_operations operations, const Dwarf_Op *op)
{
	while (++op < operations.items + operations.count && !lp_is_based_register(op))
		if (op->atom == DW_OP_deref || op->atom == DW_OP_deref_size)
			return true;
	return false;
}

static bool is_spill_slot(const struct lp_scope *scope, struct lp_operations operations, const Dwarf_Op *op)
{
	Dwarf_Die *function = lp_site_outer_function(scope->site);
	unsigned int number = op->atom - DW_OP_breg0;

	if (!operations.value_type || !function || is_loaded_from(operations, op) ||
	    !scope->site->habits.omits_spill_loads)
		return false;

	struct spill_slot slot = { scope, op, is_frame_base(scope, number) };

	return (slot.is_from_base || number == scope->variables->arch->stack_pointer) &&
	       !has_object_at(function, &slot, 0);
}

/* The most bytes that an instruction of the function stores at that offset in its frame; 0 for none. */
static unsigned int stored_size(const struct lp_scope *scope, int64_t offset)
{
	const struct lp_body *body = lp_index_body_at(scope->variables->index, scope->site->value_address);
	struct lp_code *code = scope->variables->code;
	unsigned int size = 0;

	if (!code || !body)
		return 0;

	const struct lp_graph *graph = lp_code_graph(code, body);

	LP_EACH(node, graph)
		if (node->instruction.frame_offset == offset)
			size = LP_MAX(size, node->instruction.stored_size);
	return size;
}

/* Whether the variable is elsewhere computed by adding that number to another register. */
static bool is_addend(Dwarf_Attribute *location, const Dwarf_Op *op)
{
	Dwarf_Addr base, from, to;
	Dwarf_Op *others;
	size_t count;

	for (ptrdiff_t next = 0; (next = dwarf_getlocations(location, next, &base, &from, &to, &others, &count)) > 0;)
		for (size_t i = 0; i < count; i++)
			if (lp_is_based_register(&others[i]) && others[i].atom != op->atom &&
			    others[i].number == op->number)
				return true;
	return false;
}

const struct lp_term *lp_based_register(const struct lp_scope *scope, struct lp_operations operations,
					const Dwarf_Op *op)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_term *base = lp_scope_register(scope, op->atom - DW_OP_breg0);
	const struct lp_term *sum = lp_term_with(arena, LP_TERM_ADD, base, op->number);

	if (!is_spill_slot(scope, operations, op))
		return sum;

	/* For the slot at the very top of the stack, the offset may instead be a number that is added to the operand.
	 */
	unsigned int size = stored_size(scope, (int64_t)op->number);
	bool may_be_on_top =
		op->number && base->is_mapped && stored_size(scope, 0) && is_addend(operations.attribute, op);

	if (operations.count == 1 && !may_be_on_top)
		return sum;

	/* A pointer may really lead to a temporary, which has no variable either. */
	if (may_be_on_top || !lp_type_is_integer(operations.value_type) || !size || size > sizeof(uint64_t))
		return lp_term_unknown(arena, LP_AMBIGUOUS);
	return lp_term_load(arena, sum, size);
}

/* Later releases do load it, but as a whole word, with whatever lies beside it. */
unsigned int lp_size_of_load(const struct lp_scope *scope, struct lp_operations operations, const Dwarf_Op *op)
{
	const struct lp_arch *arch = scope->variables->arch;
	unsigned int word = arch->is_32_bit ? sizeof(uint32_t) : sizeof(uint64_t);

	if (!scope->site->habits.masks_ints || !operations.value_type || !lp_site_outer_function(scope->site) ||
	    op == operations.items || !lp_is_based_register(op - 1) || !is_frame_base(scope, op[-1].atom - DW_OP_breg0))
		return word;
	return operations.value_type->size <= sizeof(uint32_t) &&
			       stored_size(scope, (int64_t)op[-1].number) == sizeof(uint32_t)
		       ? sizeof(uint32_t)
		       : word;
}

static bool uses_stack_address(const struct lp_term *term)
{
	if (!term || term->kind == LP_TERM_LOAD)
		return false;
	return (term->is_mapped && term->kind != LP_TERM_ADDRESS && !(term->a && term->a->kind == LP_TERM_ADDRESS)) ||
	       uses_stack_address(term->a) || uses_stack_address(term->b) || uses_stack_address(term->c);
}

/* From LLVM, no number but a whole address is really made of one; gcc does derive loop counters from addresses. */
bool lp_value_lacks_load(const struct lp_site *site, const struct lp_term *value, const struct lp_type *type)
{
	return site->habits.derives_no_stack_numbers && lp_type_is_integer(type) && uses_stack_address(value) &&
	       !(value->is_mapped && type->size == sizeof(uint64_t));
}
