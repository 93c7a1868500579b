/* A site's registers and its frame, as terms. */
#include "variables.h"

#include "internal/dwarf/cfi.h"

static Dwarf_Die *scope_with_tag(const struct lp_site *site, int tag, int other_tag)
{
	for (size_t i = 0; i < site->scope_count; i++)
		if (dwarf_tag(&site->scopes[i]) == tag || dwarf_tag(&site->scopes[i]) == other_tag)
			return &site->scopes[i];
	return NULL;
}

Dwarf_Die *lp_site_function(const struct lp_site *site)
{
	return scope_with_tag(site, DW_TAG_subprogram, DW_TAG_inlined_subroutine);
}

Dwarf_Die *lp_site_outer_function(const struct lp_site *site)
{
	return scope_with_tag(site, DW_TAG_subprogram, DW_TAG_subprogram);
}

bool lp_site_is_go(const struct lp_site *site)
{
	return site->scope_count && lp_die_language(&site->scopes[0]) == DW_LANG_Go;
}

bool lp_site_is_from_llvm(const struct lp_site *site)
{
	return site->scope_count && lp_die_is_from_llvm(&site->scopes[site->scope_count - 1]);
}

const struct lp_term *lp_scope_register(const struct lp_scope *scope, uint64_t number)
{
	const struct lp_arch *arch = scope->variables->arch;

	if (scope->callee)
		return lp_scope_callers_register(scope->callee, number);
	if (number < arch->register_count)
		return lp_term_new(scope->arena, (struct lp_term){ .kind = LP_TERM_REGISTER,
								   .moment = scope->moment,
								   .number = number,
								   .is_mapped = number == arch->stack_pointer });
	if (number - arch->first_vector_register < arch->vector_register_count)
		return lp_term_unknown(scope->arena,
				       lp_arena_format(scope->arena, "in an %s register", arch->vector_register_name));
	return lp_term_unknown(scope->arena, "in a floating-point or special register");
}

static const struct lp_term *in_frame(const struct lp_scope *scope, const struct lp_term *base, int64_t offset)
{
	struct lp_term address = *lp_term_with(scope->arena, LP_TERM_ADD, base, offset);

	address.is_mapped = true;
	return lp_arena_copy(scope->arena, &address, sizeof(address));
}

static const struct lp_cfi_row *cfi_row(const struct lp_scope *scope)
{
	struct lp_binary *binary = scope->variables->binary;

	return binary ? lp_binary_cfi_at(binary, scope->site->value_address) : NULL;
}

const struct lp_term *lp_scope_cfa(const struct lp_scope *scope)
{
	const struct lp_arch *arch = scope->variables->arch;
	const struct lp_site *site = scope->site;
	const struct lp_term *stack = lp_scope_register(scope, arch->stack_pointer);

	if (site->kind == LP_SITE_RETURN)
		return stack;
	if (site->is_at_entry && !lp_site_kind_is_return(site->kind))
		return in_frame(scope, stack, arch->call_push_size);

	const struct lp_cfi_row *row = cfi_row(scope);

	if (!row && lp_site_kind_is_return(site->kind) && !site->is_inlined)
		return in_frame(scope, stack, arch->call_push_size);
	if (!row)
		return lp_term_unknown(scope->arena, "no call frame information");
	if (row->cfa.kind == LP_CFI_REGISTER)
		return in_frame(scope, lp_scope_register(scope, row->cfa.base_register), row->cfa.offset);

	struct lp_operations operations = { .items = row->cfa.operations, .count = row->cfa.operation_count };

	return in_frame(scope, lp_operations_value(scope, operations, 0), 0);
}

/* A function that names the frame pointer as its base has none before its prologue or after its epilogue. */
static bool is_unset_frame_pointer(const struct lp_scope *scope, const struct lp_term *base)
{
	const struct lp_arch *arch = scope->variables->arch;
	const struct lp_cfi_row *row = cfi_row(scope);

	return base->kind == LP_TERM_REGISTER && base->number == arch->frame_pointer && row &&
	       !(row->changed >> arch->frame_pointer & 1);
}

const struct lp_term *lp_scope_frame_base(const struct lp_scope *scope)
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
	return in_frame(scope, base, 0);
}

/* The prologue is the first row of the line table. Only an exact address can be in it without being at its start. */
bool lp_scope_in_prologue(const struct lp_scope *scope)
{
	const struct lp_site *site = scope->site;
	Dwarf_Addr row_address;

	if (site->is_at_entry || site->kind != LP_SITE_ADDRESS || !site->scope_count)
		return site->is_at_entry;

	Dwarf_Line *row = dwarf_getsrc_die(&site->scopes[site->scope_count - 1], site->value_address);

	return row && dwarf_lineaddr(row, &row_address) == 0 && row_address == site->function_entry;
}

/* Go moves a stack when it grows, so a call is known by its goroutine and by its distance from the stack's top. */
const struct lp_term *lp_scope_frame(const struct lp_scope *scope)
{
	enum { STACK_TOP_OFFSET = 8, DISTANCE_SHIFT = 36 };
	struct lp_arena *arena = scope->arena;
	const struct lp_term *cfa = lp_scope_cfa(scope);

	if (!lp_site_is_go(scope->site))
		return cfa;

	const struct lp_term *goroutine = lp_scope_register(scope, scope->variables->abi->goroutine_register);
	const struct lp_term *top = lp_term_load(arena, in_frame(scope, goroutine, STACK_TOP_OFFSET), sizeof(uint64_t));
	const struct lp_term *distance = lp_term_binary(arena, LP_TERM_SUBTRACT, top, cfa);

	return lp_term_binary(arena, LP_TERM_BIT_XOR, goroutine,
			      lp_term_with(arena, LP_TERM_SHIFT_LEFT, distance, DISTANCE_SHIFT));
}
