/*
 * What callers say that they passed. It is a second way to a value that the function no longer holds: the only way
 * to a parameter that gcc removed from a clone, and the only way to a pointer that tracefs can then follow.
 */
#include "variables.h"

#include "internal/dwarf/symbols.h"

enum { MAX_BLOCK_DEPTH = 64, MAX_CALLERS = 8 };

struct call {
	Dwarf_Die site, caller;
	bool is_tail_call;
	uint64_t return_address; /* 0 if unknown */
	const struct call *next;
};

static void index_calls(struct lp_variables *variables, Dwarf_Die *parent, Dwarf_Die *caller, unsigned int depth)
{
	LP_EACH_CHILD(child, parent) {
		int tag = dwarf_tag(&child);
		Dwarf_Die callee;

		if (depth < MAX_BLOCK_DEPTH && (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine ||
						tag == DW_TAG_lexical_block || tag == DW_TAG_namespace))
			index_calls(variables, &child, tag == DW_TAG_subprogram ? &child : caller, depth + 1);
		if (!caller || (tag != DW_TAG_call_site && tag != DW_TAG_GNU_call_site) ||
		    (!lp_die_follow(&child, DW_AT_call_origin, &callee) &&
		     !lp_die_follow(&child, DW_AT_abstract_origin, &callee)))
			continue;

		const void *key = lp_die_origin(&callee).addr;
		const struct call **first = lp_map_insert(&variables->calls, &key, sizeof(key), NULL);
		struct call call = { child, *caller, .next = *first };
		Dwarf_Attribute address;

		call.is_tail_call =
			dwarf_hasattr(&child, DW_AT_call_tail_call) || dwarf_hasattr(&child, DW_AT_GNU_tail_call);
		dwarf_formaddr(dwarf_attr(&child, DW_AT_call_return_pc, &address)
				       ?: dwarf_attr(&child, DW_AT_low_pc, &address),
			       &call.return_address);
		*first = lp_arena_copy(variables->arena, &call, sizeof(call));
	}
}

/* The calls to the function around the site from its own unit. */
static const struct call *calls_to(const struct lp_scope *scope)
{
	struct lp_variables *variables = scope->variables;
	Dwarf_Die *function = lp_site_outer_function(scope->site);

	if (!function || scope->registers || scope->moment != LP_NOW)
		return NULL;

	Dwarf_Die *unit = &scope->site->scopes[scope->site->scope_count - 1];
	const void *key = lp_die_origin(function).addr;

	if (lp_map_add(&variables->calls, &unit->addr, sizeof(unit->addr)))
		index_calls(variables, unit, NULL, 0);

	const struct call **first = lp_map_find(&variables->calls, &key, sizeof(key));

	return first ? *first : NULL;
}

static const struct lp_term *callers_register(const struct lp_scope *scope, uint64_t number)
{
	const struct lp_arch *arch = scope->variables->arch;
	const struct lp_cfi_row *row = lp_scope_cfi(scope);

	if (number == arch->stack_pointer)
		return lp_scope_cfa(scope);
	if (!row || number >= arch->register_count ||
	    (!arch->registers[number].callee_saved && number != arch->return_address_register))
		return lp_term_unknown(scope->arena, LP_OPTIMISED_OUT);
	if (!(row->changed >> number & 1))
		return lp_scope_register(scope, number);
	if (row->registers[number].kind != LP_CFI_AT_CFA)
		return lp_term_unknown(scope->arena, LP_OPTIMISED_OUT);
	return lp_term_word_at(scope->arena, lp_scope_cfa(scope), row->registers[number].offset);
}

/* The value of one parameter of a call site, as it can be computed from inside the callee. */
static const struct lp_term *passed_value(const struct lp_scope *scope, const struct call *call, Dwarf_Die *parameter)
{
	Dwarf_Die scopes[] = { call->caller, scope->site->scopes[scope->site->scope_count - 1] };
	struct lp_site site = { .kind = LP_SITE_LINE,
				.value_address = call->return_address - 1,
				.view = LP_LAST_VIEW,
				.scopes = scopes,
				.scope_count = LP_COUNT(scopes),
				.habits = scope->site->habits };
	const struct lp_term *registers[LP_MAX_REGISTERS];
	struct lp_scope in_caller = { scope->variables, scope->arena, &site, .registers = registers };
	Dwarf_Attribute attribute;
	struct lp_operations operations;

	if ((!dwarf_attr(parameter, DW_AT_call_value, &attribute) &&
	     !dwarf_attr(parameter, DW_AT_GNU_call_site_value, &attribute)) ||
	    !lp_location_at_site(&attribute, parameter, &site, &operations))
		return lp_term_unknown(scope->arena, LP_OPTIMISED_OUT);
	for (unsigned int i = 0; i < scope->variables->arch->register_count; i++)
		registers[i] = callers_register(scope, i);
	return lp_operations_value(&in_caller, operations, 1);
}

static bool stands_for(Dwarf_Die *parameter, Dwarf_Die *formal)
{
	Dwarf_Die target;

	return (lp_die_follow(parameter, DW_AT_call_parameter, &target) ||
		lp_die_follow(parameter, DW_AT_abstract_origin, &target)) &&
	       lp_die_origin(&target).addr == lp_die_origin(formal).addr;
}

const struct lp_term *lp_scope_removed_parameter(const struct lp_scope *scope, Dwarf_Die *formal)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_term *lost = lp_term_unknown(arena, LP_OPTIMISED_OUT), *value = lost;
	unsigned int count = 0;

	for (const struct call *call = calls_to(scope); call; call = call->next) {
		Dwarf_Die site = call->site;

		if (call->is_tail_call) /* then a return address does not tell which call this is */
			return lost;
		LP_EACH_CHILD(parameter, &site) {
			if (!stands_for(&parameter, formal) || count++ >= MAX_CALLERS)
				continue;

			const struct lp_term *passed = passed_value(scope, call, &parameter);
			const struct lp_term *is_this_call =
				lp_term_binary(arena, LP_TERM_EQUAL,
					       callers_register(scope, scope->variables->arch->return_address_register),
					       lp_scope_address(scope, call->return_address));

			if (passed->kind != LP_TERM_UNKNOWN)
				value = lp_term_select(arena, is_this_call, passed, value);
		}
	}
	return value;
}

size_t lp_scope_passed_values(const struct lp_scope *scope, uint64_t number, const struct lp_term **values, size_t most)
{
	size_t count = 0;

	for (const struct call *call = calls_to(scope); call; call = call->next) {
		Dwarf_Die site = call->site;

		LP_EACH_CHILD(parameter, &site) {
			const Dwarf_Op *place = lp_die_simple_location(&parameter);

			if (count == most || !place || place->atom != DW_OP_reg0 + number)
				continue;

			const struct lp_term *passed = passed_value(scope, call, &parameter);
			bool is_new = passed->kind != LP_TERM_UNKNOWN;

			for (size_t i = 0; i < count; i++)
				is_new &= !lp_term_equal(values[i], passed);
			if (is_new)
				values[count++] = passed;
		}
	}
	return count;
}

bool lp_site_may_hide_changes(const struct lp_site *site)
{
	Dwarf_Die *function = lp_site_outer_function(site);

	return function && site->habits.changes_local_signatures && !lp_die_flag(function, DW_AT_external) &&
	       lp_die_lists_calls(function);
}

bool lp_scope_result_was_dropped(const struct lp_scope *scope, unsigned int result_register)
{
	const struct lp_site *site = scope->site;
	const struct lp_symbol *symbol =
		site->is_clone ? lp_binary_symbol_at(scope->variables->binary, site->function_entry) : NULL;
	bool may_differ = (symbol && strstr(symbol->name, ".isra")) || lp_site_may_hide_changes(site);
	const struct call *calls = may_differ ? calls_to(scope) : NULL;
	enum lp_result_use use = LP_RESULT_UNUSED;

	for (const struct call *call = calls; call && use != LP_RESULT_READ; call = call->next) {
		Dwarf_Die caller = call->caller, type;
		bool caller_has_result = lp_die_type(&caller, &type);

		if (!call->is_tail_call)
			use = lp_use_of_result(scope->variables, result_register, call->return_address,
					       caller_has_result)
				      ?: use;
		else if (caller_has_result)
			use = LP_RESULT_READ;
	}
	if (use == LP_RESULT_MAY_BE_PASSED_ON)
		return !lp_scope_sets_result(scope, result_register);
	return calls && use == LP_RESULT_UNUSED;
}
