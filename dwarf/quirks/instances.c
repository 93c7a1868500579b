/*
 * Instances of a generic function whose code is the same are merged into one, which keeps the description of just one
 * of them. Its variables then have the wrong types in the calls of the others.
 *
 * A linker leaves the symbols and the definitions of all. rustc may leave nothing of the others, so that only the
 * callers tell: the types that they have at hand are those that they can have asked for.
 */
#include "instances.h"

#include "internal/base/string.h"
#include "internal/dwarf/code.h"
#include "internal/dwarf/folded.h"
#include "internal/dwarf/symbols.h"
#include "internal/dwarf/tokens.h"

enum { MAX_TYPE_DEPTH = 4, MAX_BLOCK_DEPTH = 64, MAX_CALLER_DEPTH = 3, MAX_CALLS = 200 };

struct die_list {
	LP_ITEMS(Dwarf_Die);
};

/* Whether the text has the name, and not as part of a longer one. */
static bool mentions(const char *text, const char *name)
{
	for (const char *at = text; text && name && *name && (at = strstr(at, name)); at++)
		if ((at == text || !lp_word_length(at - 1)) && !lp_word_length(at + strlen(name)))
			return true;
	return false;
}

static uint64_t size_of(Dwarf_Die *type)
{
	Dwarf_Word size;

	return dwarf_aggregate_size(type, &size) ? 0 : size;
}

/* An array has that of its elements. */
static const char *name_of(Dwarf_Die *type)
{
	Dwarf_Die named = *type;

	for (int i = 0; i < MAX_TYPE_DEPTH && !dwarf_diename(&named) && lp_die_type(&named, &named); i++)
		continue;
	return dwarf_diename(&named) ?: "";
}

/* Those that take no room, such as allocators and most closures, make no difference to a value. */
static void list_type_arguments(Dwarf_Die *generic, struct die_list *types)
{
	Dwarf_Die origin = lp_die_origin(generic), type;

	LP_EACH_CHILD(child, &origin) {
		if (dwarf_tag(&child) == DW_TAG_template_type_parameter && lp_die_type(&child, &type) && size_of(&type))
			LP_PUSH(types, type);
	}
}

/* The type, and those that it points to or holds any number of. A slice is a struct that starts with a pointer. */
static void list_types_in(Dwarf_Die type, unsigned int depth, struct die_list *types)
{
	LP_SCOPED_FREE struct die_list parts = { 0 };
	Dwarf_Die part;

	LP_PUSH(types, type);
	list_type_arguments(&type, &parts);
	if (lp_die_type(&type, &part) || (lp_starts_with(dwarf_diename(&type) ?: "", "&") &&
					  !dwarf_child(&type, &part) && lp_die_type(&part, &part)))
		LP_PUSH(&parts, part);
	for (size_t i = 0; i < parts.count && depth < MAX_TYPE_DEPTH; i++)
		list_types_in(parts.items[i], depth + 1, types);
}

static void list_types_of_block(Dwarf_Die *block, struct die_list *types)
{
	Dwarf_Die type;

	LP_EACH_CHILD(child, block) {
		int tag = dwarf_tag(&child);

		if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter ||
		     tag == DW_TAG_template_type_parameter) &&
		    lp_die_type(&child, &type))
			list_types_in(type, 0, types);
	}
}

static void list_types_at_call(struct lp_variables *variables, const struct lp_body *caller, uint64_t address,
			       struct die_list *types)
{
	struct lp_site site = { .link_address = address, .value_address = address, .view = LP_LAST_VIEW };

	lp_site_locate(variables->index, caller, lp_body_innermost_at(caller, address), (struct lp_position){ 0 },
		       variables->arena, &site);
	for (Dwarf_Die *block = site.scopes, *function = lp_site_function(&site); function && block <= function;
	     block++) {
		Dwarf_Die origin = lp_die_origin(block);

		list_types_of_block(block, types);
		list_types_of_block(&origin, types);
	}
}

/* Whether the function calls, refers to or has inlined something that is made for just that type. */
static bool has_code_for(struct lp_variables *variables, const struct lp_body *body, const char *type)
{
	for (struct lp_routine *inlined = body->routine + 1; inlined <= body->routine + body->routine->descendant_count;
	     inlined++) {
		Dwarf_Die die = lp_routine_die(inlined);
		Dwarf_Attribute linkage;
		LP_SCOPED_FREE char *name = lp_demangle(
			dwarf_formstring(dwarf_attr_integrate(&die, DW_AT_linkage_name, &linkage)) ?: "", false);

		/* The newer mangling spells out an instance's arguments. */
		if (mentions(name, type) && !mentions(dwarf_diename(&die), type))
			return true;
	}
	LP_EACH(node, lp_code_graph(variables->code, body)) {
		uint64_t address = node->instruction.target ?: node->instruction.reference;
		const struct lp_body *other = address ? lp_index_body_at(variables->index, address) : NULL;
		const struct lp_symbol *symbol =
			other && other != body ? lp_binary_symbol_at(variables->binary, address) : NULL;
		LP_SCOPED_FREE char *name = symbol ? lp_demangle(symbol->name, false) : NULL;

		if (symbol && (mentions(name, type) || (other->routine && mentions(other->routine->name, type))))
			return true;
	}
	return false;
}

static bool has_instance_for(const struct lp_body *body, const char *type)
{
	LP_SCOPED_FREE struct lp_routines instances = { 0 };

	lp_unit_find_copies(body->unit, body->routine, &instances);
	LP_EACH(instance, &instances) {
		Dwarf_Die die = lp_routine_die(*instance);

		if (*instance != body->routine && mentions(dwarf_diename(&die), type))
			return true;
	}
	return false;
}

/* Whether code that works on the one could be the same for the other. */
static bool are_alike(Dwarf_Die *a, Dwarf_Die *b)
{
	uint64_t first = lp_die_number(a, DW_AT_encoding, 0), second = lp_die_number(b, DW_AT_encoding, 0);

	return (first == DW_ATE_float) == (second == DW_ATE_float) && !first == !second;
}

/*
 * A caller is taken to mean this instance if it has the type at hand, and no other of its size that lacks an instance.
 * Code that is made for the type stands in for the former.
 */
static bool may_mean_another(struct lp_variables *variables, const struct lp_body *body, Dwarf_Die *argument,
			     const struct die_list *at_hand)
{
	const char *name = name_of(argument);
	bool is_specific = has_code_for(variables, body, name), is_at_hand = false;

	LP_EACH(type, at_hand) {
		const char *other = name_of(type);

		if (size_of(type) != size_of(argument))
			continue;
		if (!strcmp(name, other))
			is_at_hand = true;
		else if (!mentions(name, other) && !mentions(other, name) &&
			 (!is_specific || are_alike(type, argument)) && !has_instance_for(body, other))
			return true;
	}
	return !is_at_hand && !is_specific;
}

static bool may_serve_others(struct lp_variables *variables, const struct lp_body *body, unsigned int depth)
{
	LP_SCOPED_FREE struct die_list arguments = { 0 };
	LP_SCOPED_FREE struct lp_addresses calls = { 0 };
	Dwarf_Die function = lp_routine_die(body->routine);

	list_type_arguments(&function, &arguments);
	if (!arguments.count)
		return false;
	if (lp_index_folded_at(variables->index, body).count)
		return true;
	if (lp_routine_is_unoptimised(body->routine))
		return false;
	for (uint64_t call = 0;
	     calls.count < MAX_CALLS && (call = lp_binary_next_call(variables->binary, body->entry, call));)
		LP_PUSH(&calls, call);
	LP_EACH(call, &calls) {
		const struct lp_body *caller = lp_index_body_at(variables->index, *call);
		LP_SCOPED_FREE struct die_list at_hand = { 0 };

		if (!caller || !caller->routine || caller == body)
			continue;
		if (depth < MAX_CALLER_DEPTH && calls.count == 1)
			return may_serve_others(variables, caller, depth + 1);
		list_types_at_call(variables, caller, *call, &at_hand);
		if (LP_ANY(argument, &arguments, may_mean_another(variables, body, argument, &at_hand)))
			return true;
	}
	return false;
}

/* Also a type that an argument is made of, such as the item of an iterator. */
static bool depends_on_arguments(Dwarf_Die *function, const struct lp_type *type)
{
	LP_SCOPED_FREE struct die_list arguments = { 0 };
	const struct lp_type *bare = type;

	for (int i = 0; i < MAX_TYPE_DEPTH && bare->target; i++)
		bare = bare->target;
	list_type_arguments(function, &arguments);
	return LP_ANY(it, &arguments, mentions(type->name, name_of(it)) || mentions(name_of(it), bare->name));
}

static bool are_shown_alike(const struct lp_type *a, const struct lp_type *b)
{
	for (int i = 0; i < MAX_TYPE_DEPTH && a->kind == b->kind && a->size == b->size && a->target && b->target; i++) {
		a = a->target;
		b = b->target;
	}
	if (a->kind != b->kind || a->size != b->size || a->is_signed != b->is_signed)
		return false;
	return (a->kind != LP_TYPE_STRUCT && !a->enumerators && a->size > 1) || !strcmp(a->name, b->name);
}

/* Whether all that stand for the variable, or the function, in another instance have a type like its own. */
static bool agrees_with(const struct lp_scope *scope, Dwarf_Die *other, Dwarf_Die *own, unsigned int depth,
			bool *is_found)
{
	if (dwarf_tag(other) == dwarf_tag(own) &&
	    (dwarf_tag(own) == DW_TAG_subprogram || !strcmp(dwarf_diename(other) ?: "", dwarf_diename(own) ?: "")) &&
	    lp_die_number(other, DW_AT_decl_line, 0) == lp_die_number(own, DW_AT_decl_line, 0)) {
		*is_found = true;
		return are_shown_alike(lp_scope_type_of(scope, other), lp_scope_type_of(scope, own)) &&
		       lp_die_number(other, DW_AT_const_value, 0) == lp_die_number(own, DW_AT_const_value, 0);
	}
	LP_EACH_CHILD(child, other) {
		if (depth < MAX_BLOCK_DEPTH && !agrees_with(scope, &child, own, depth + 1, is_found))
			return false;
	}
	return true;
}

static bool do_definitions_agree(const struct lp_scope *scope, const struct lp_body *body, Dwarf_Die *variable)
{
	size_t folded_count = lp_index_folded_at(scope->variables->index, body).count;
	LP_SCOPED_FREE struct lp_routines instances = { 0 };

	if (folded_count)
		lp_index_find_folded_instances(scope->variables->index, body, &instances);
	LP_EACH(instance, &instances) {
		Dwarf_Die definition = lp_routine_die(*instance);
		bool is_found = false;

		if (!agrees_with(scope, &definition, variable, 0, &is_found) || !is_found)
			return false;
	}
	return instances.count >= folded_count;
}

struct lp_object lp_withhold_merged(const struct lp_scope *scope, Dwarf_Die *die, struct lp_object object)
{
	static const char reason[] =
		"its type is not known, as the function may be merged with instances for other types";
	struct lp_variables *variables = scope->variables;
	Dwarf_Die *function = lp_site_outer_function(scope->site);
	const struct lp_body *body =
		function && variables->code ? lp_index_body_at(variables->index, scope->site->function_entry) : NULL;

	if (!body || !body->routine)
		return object;
	if (!scope->site->habits.merges_without_trace) {
		if (scope->site->habits.language != LP_LANGUAGE_CXX || do_definitions_agree(scope, body, die))
			return object;
		return lp_object_unavailable(scope->arena, object.type, reason);
	}
	if (!depends_on_arguments(function, object.type))
		return object;

	enum lp_sharing *sharing = lp_index_sharing(variables->index, body);

	if (*sharing == LP_SHARING_NOT_ASKED)
		*sharing = may_serve_others(variables, body, 0) ? LP_SHARING_POSSIBLE : LP_SHARING_UNLIKELY;
	if (*sharing == LP_SHARING_UNLIKELY)
		return object;
	if (!lp_type_is_integer(object.type) || object.type->size > sizeof(uint64_t))
		return lp_object_unavailable(scope->arena, object.type, reason);

	/* rustc merges only what has the same machine types. Without its top bit, an integer needs no sign. */
	const struct lp_term *bits =
		lp_term_extend(scope->arena, lp_object_word(scope->arena, &object), object.type->size * 8, true);

	return lp_object_require(
		scope->arena,
		lp_term_binary(scope->arena, LP_TERM_LESS_EQUAL_SIGNED, lp_term_constant(scope->arena, 0), bits),
		&object, reason);
}
