/* The parameters and local variables at a site. */
#include "variables.h"

#include "../quirks/instances.h"
#include "internal/base/file.h"
#include "internal/base/string.h"

enum { MAX_DECLARATIONS = 10000 };

struct declaration {
	const char *name; /* NULL for a parameter that has none */
	Dwarf_Die die;
	bool is_parameter;
	bool is_concrete; /* this copy of the function has a DIE for it */
	Dwarf_Die *block; /* among the site's scopes */
};

struct declarations {
	LP_ITEMS(struct declaration);
};

static void declare(struct declarations *list, size_t first, Dwarf_Die *die, bool is_concrete)
{
	/* Go lists its results among the parameters. */
	bool is_parameter = dwarf_tag(die) == DW_TAG_formal_parameter && !lp_die_flag(die, DW_AT_variable_parameter);
	struct declaration declaration = { dwarf_diename(die), *die, is_parameter, is_concrete, NULL };
	const void *origin = is_concrete && dwarf_hasattr(die, DW_AT_abstract_origin) ? lp_die_origin(die).addr : NULL;

	for (size_t i = first; origin && i < list->count; i++) {
		if (!list->items[i].is_concrete && lp_die_origin(&list->items[i].die).addr == origin) {
			list->items[i] = declaration;
			return;
		}
	}
	LP_PUSH(list, declaration);
}

static void declare_children(struct declarations *list, size_t first, Dwarf_Die *block, bool is_concrete)
{
	LP_EACH_CHILD(child, block) {
		int tag = dwarf_tag(&child);

		if (list->count >= MAX_DECLARATIONS)
			return;
		if ((tag == DW_TAG_variable || tag == DW_TAG_formal_parameter) &&
		    !dwarf_hasattr(&child, DW_AT_declaration))
			declare(list, first, &child, is_concrete);
		else if (tag == DW_TAG_GNU_formal_parameter_pack)
			LP_EACH_CHILD(packed, &child)
				declare(list, first, &packed, is_concrete);
	}
}

/* A copy of a function leaves out what was optimised away, so its abstract origin has the full list, in order. */
static void declare_block(struct declarations *list, Dwarf_Die *block)
{
	size_t first = list->count;
	Dwarf_Die origin;

	if (lp_die_follow(block, DW_AT_abstract_origin, &origin))
		declare_children(list, first, &origin, false);
	declare_children(list, first, block, true);
	for (size_t i = first; i < list->count; i++)
		list->items[i].block = block;
}

/* How many of the site's scopes belong to its innermost function. */
static size_t block_count(const struct lp_site *site)
{
	Dwarf_Die *function = lp_site_function(site);

	return function ? function - site->scopes + 1 : 0;
}

/* The calling convention's place for a parameter of the out-of-line function, before its first instruction. */
static bool as_passed(const struct lp_scope *scope, const struct declaration *wanted, struct lp_object *ret)
{
	LP_SCOPED_FREE struct declarations list = { 0 };
	LP_SCOPED_FREE LP_VECTOR(struct lp_member) parameters = { 0 };
	Dwarf_Die *function = lp_site_function(scope->site);
	size_t index = SIZE_MAX;

	if (!wanted->is_parameter || !scope->site->is_at_entry || !lp_site_follows_c_convention(scope->site) ||
	    scope->variables->arch->is_32_bit)
		return false;
	declare_block(&list, function);
	LP_EACH(declared, &list) {
		/* Each kind of a constructor takes only some of the hidden parameters. */
		if (!declared->is_parameter ||
		    (!declared->is_concrete && lp_die_flag(&declared->die, DW_AT_artificial)))
			continue;
		if (declared->die.addr == wanted->die.addr)
			index = parameters.count;
		LP_PUSH(&parameters, { .type = lp_scope_type_of(scope, &declared->die) });
	}
	if (index == SIZE_MAX)
		return false;

	struct lp_signature signature = { lp_scope_type_of(scope, function), parameters.items, parameters.count };

	*ret = lp_scope_passed(scope, &signature, index);
	return true;
}

enum lifetime { LISTED, STATIC, IN_FRAME, OTHER };

/* A single location claims to hold throughout its block, but a slot in the frame holds nothing until it is written. */
static enum lifetime lifetime_of(const struct lp_scope *scope, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	struct lp_operations operations;

	if (!dwarf_attr_integrate(die, DW_AT_location, &attribute))
		return OTHER;
	if (lp_location_is_list(&attribute))
		return LISTED;
	if (!lp_location_at_site(&attribute, die, scope->site, &operations))
		return OTHER;
	if (lp_operations_are_static(operations))
		return STATIC;

	uint8_t first = operations.items->atom;

	return first == DW_OP_fbreg || first == DW_OP_breg0 + scope->variables->arch->stack_pointer ? IN_FRAME : OTHER;
}

static bool is_declared_later(const struct lp_site *site, const struct declaration *declared)
{
	Dwarf_Die die = declared->die;
	const struct lp_source_frame *here = site->frames.items;

	if (declared->is_parameter || !site->frames.count || !here->line || !here->file ||
	    lp_die_number(&die, DW_AT_decl_line, 0) <= here->line)
		return false;
	return strcmp(lp_basename(lp_die_file(&die, DW_AT_decl_file) ?: here->file), lp_basename(here->file)) == 0;
}

static struct lp_object unavailable(const struct lp_scope *scope, Dwarf_Die *die, const char *reason)
{
	return lp_object_unavailable(scope->arena, lp_scope_type_of(scope, die), reason);
}

static bool is_above_frame(const struct lp_scope *scope, const struct lp_object *object)
{
	Dwarf_Attribute attribute;
	struct lp_operations base;
	int64_t offset;
	Dwarf_Die *function = lp_site_outer_function(scope->site);

	lp_term_base(lp_object_address(scope->arena, object), &offset);
	return function && dwarf_attr(function, DW_AT_frame_base, &attribute) &&
	       lp_location_at_site(&attribute, function, scope->site, &base) &&
	       base.items->atom == DW_OP_call_frame_cfa && scope->site->is_at_entry &&
	       offset >= scope->variables->arch->call_push_size;
}

static bool is_argument_register(const struct lp_arch *arch, uint64_t number)
{
	for (size_t i = 0; i < arch->argument_register_count; i++)
		if (arch->argument_registers[i] == number)
			return true;
	return false;
}

/* gcc may give a parameter, for the whole function, the registers that its first instructions move it to. */
static bool is_in_later_register(const struct lp_scope *scope, const struct lp_object *object)
{
	for (size_t i = 0; i < object->piece_count; i++) {
		const struct lp_piece *piece = &object->pieces[i];

		if (piece->kind == LP_PIECE_WORD && piece->term->kind == LP_TERM_REGISTER &&
		    !is_argument_register(scope->variables->arch, piece->term->number))
			return true;
		if (piece->kind == LP_PIECE_WORD && piece->term->kind == LP_TERM_VECTOR)
			return true; /* any of them may be a later one */
	}
	return false;
}

/*
 * Compilers may describe a struct only once they have unpacked it, but an exported function is passed all of it.
 * The exception is a parameter that LLVM found no use for, which has no location anywhere.
 */
static bool is_passed_but_undescribed(const struct lp_scope *scope, Dwarf_Die *die, const struct lp_object *object)
{
	return (lp_object_known_bits(object) + 7) / 8 < object->type->size &&
	       lp_die_flag(lp_site_function(scope->site), DW_AT_external) &&
	       (dwarf_hasattr(die, DW_AT_location) || !scope->site->habits.leaves_unused_parameters_out);
}

static struct lp_object locate_in_call(const struct lp_scope *scope, const struct declaration *declared);

/*
 * An entry site may stand after the prologue, and LLVM moves the first statements' work into that. A parameter is
 * then read from the register in which it came: now if that is untouched, and otherwise at the first instruction.
 */
static bool as_it_arrived(const struct lp_scope *scope, const struct declaration *declared, struct lp_object *ret)
{
	struct lp_site first = *scope->site;
	struct lp_scope at_first = *scope;

	first.value_address = first.function_entry;
	first.view = 0;
	first.is_at_entry = true;
	at_first.site = &first;

	struct lp_object object = locate_in_call(&at_first, declared);
	const struct lp_piece *piece = object.pieces;

	if (piece->kind != LP_PIECE_WORD || object.type->size > sizeof(uint64_t) ||
	    (piece->term->kind != LP_TERM_REGISTER && piece->term->kind != LP_TERM_VECTOR))
		return false;

	uint64_t number = piece->term->number;

	if (piece->term->kind == LP_TERM_VECTOR)
		number = scope->variables->arch->first_vector_register + number / 2;
	at_first.moment = LP_ENTRY_VALUE;
	if (!lp_prologue_may_change(scope, number))
		*ret = object;
	else if (scope->moment == LP_NOW)
		*ret = lp_object_of_word(scope->arena, object.type, lp_scope_register(&at_first, number));
	else
		return false;
	return true;
}

/*
 * LLVM describes a parameter that the first statements assign as having that value from the start. What was passed
 * is never computed, and is a constant only in a local function, and then throughout.
 */
static bool is_next_value(const struct lp_scope *scope, Dwarf_Die *die, const struct lp_object *object)
{
	const struct lp_term *term = object->pieces->term;

	if (object->pieces->kind != LP_PIECE_WORD)
		return false;
	if (term->kind == LP_TERM_CONSTANT)
		return lifetime_of(scope, die) == LISTED || lp_die_flag(lp_site_function(scope->site), DW_AT_external);
	while ((term->kind == LP_TERM_BIT_AND || term->kind == LP_TERM_SIGN_EXTEND) &&
	       term->b->kind == LP_TERM_CONSTANT)
		term = term->a;
	return object->piece_count == 1 && term->b;
}

static struct lp_object locate_in_call(const struct lp_scope *scope, const struct declaration *declared)
{
	const struct lp_site *site = scope->site;
	Dwarf_Die die = declared->die;
	enum lifetime lifetime = lifetime_of(scope, &die);
	struct lp_object object = lp_scope_locate(scope, &die, 0);

	if (declared->is_parameter && site->kind == LP_SITE_ENTRY && !site->is_inlined &&
	    site->habits.assigns_in_prologue && lp_die_lists_calls(lp_site_function(site))) {
		if (is_next_value(scope, &die, &object))
			return unavailable(scope, &die, LP_OPTIMISED_OUT);
		if (!site->is_at_entry && as_it_arrived(scope, declared, &object))
			return object;
	}
	if (lifetime == IN_FRAME && lp_scope_in_prologue(scope) && !is_above_frame(scope, &object) &&
	    !as_passed(scope, declared, &object))
		return unavailable(scope, &die, "the frame is not set up");
	if (lifetime == IN_FRAME && is_declared_later(scope->site, declared))
		return unavailable(scope, &die, "not declared yet");

	if ((is_in_later_register(scope, &object) || is_passed_but_undescribed(scope, &die, &object)) &&
	    as_passed(scope, declared, &object))
		return object;
	if (lifetime != STATIC && lp_withhold_stale(scope, declared->block, &die, &object))
		as_passed(scope, declared, &object);
	return object;
}

static const char no_entry[] = "the call has no entry that can be probed";

/* Constant text, and what a function takes over and then moves or frees, are part of the parameter's own value. */
static bool owns_what_it_points_to(const struct lp_scope *scope, const struct lp_object *parameter)
{
	const struct lp_type *type = parameter->type;
	struct lp_string_place text;

	if (lp_object_string(scope->arena, parameter, &text))
		return type->kind != LP_TYPE_POINTER || lp_starts_with(type->name, "const ");
	if (scope->site->habits.language == LP_LANGUAGE_RUST)
		return type->name[0] != '&' && type->name[0] != '*' &&
		       (type->kind == LP_TYPE_STRUCT || type->kind == LP_TYPE_POINTER);
	return type->kind == LP_TYPE_STRUCT && lp_type_members(type)->is_passed_in_memory;
}

static struct lp_object as_parameter(const struct lp_scope *scope, struct lp_object object)
{
	if (!scope->entry || owns_what_it_points_to(scope, &object))
		return object;
	return lp_object_as_entry_value(scope->arena, &object);
}

static struct lp_object locate_at_return(const struct lp_scope *scope, const struct declaration *declared)
{
	Dwarf_Die die = declared->die;

	if (lifetime_of(scope, &die) == STATIC)
		return lp_scope_locate(scope, &die, 0);
	if (!declared->is_parameter)
		return unavailable(scope, &die, "gone once the function returns");
	if (!scope->entry)
		return unavailable(scope, &die, no_entry);

	struct lp_scope on_entry = lp_scope_on_entry(scope);

	return as_parameter(scope, locate_in_call(&on_entry, declared));
}

/* Go calls a variable that has moved to the heap "&name", and gives its address. */
static const char *source_name(const struct declaration *declared)
{
	return declared->name ? declared->name + (declared->name[0] == '&') : "";
}

static struct lp_object locate(const struct lp_scope *scope, const struct declaration *declared)
{
	struct lp_object object = lp_site_kind_is_return(scope->site->kind) ? locate_at_return(scope, declared)
									    : locate_in_call(scope, declared);
	Dwarf_Die die = declared->die;

	if (declared->name != source_name(declared) && object.type->kind == LP_TYPE_POINTER)
		return lp_object_pointee(scope->arena, &object);
	return lp_withhold_merged(scope, &die, object);
}

/* Parameters that BTF names, and the arguments of a mark. */
static void list_undeclared(const struct lp_scope *scope, struct lp_variable_list *list)
{
	const struct lp_signature *signature = scope->signature;

	if (scope->site->kind == LP_SITE_MARK)
		lp_scope_list_mark_arguments(scope, list);
	for (size_t i = 0; signature && !block_count(scope->site) && i < signature->parameter_count; i++) {
		const struct lp_member *parameter = &signature->parameters[i];
		struct lp_scope where = lp_scope_on_entry(scope);
		struct lp_object object = as_parameter(scope, lp_scope_passed(&where, signature, i));

		if (lp_site_kind_is_return(where.site->kind))
			object = lp_object_unavailable(scope->arena, parameter->type, no_entry);
		else if (!where.site->is_at_entry)
			object = lp_object_unavailable(scope->arena, parameter->type,
						       "BTF says where it is only at the function's entry");
		if (parameter->name)
			LP_PUSH(list, { .name = parameter->name, .kind = LP_VARIABLE_PARAMETER, .object = object });
	}
}

/* Of those that a name could mean: the innermost, and in one block the last, that is declared by the site's line. */
static const struct declaration *visible(const struct lp_site *site, const struct declarations *list, const char *name)
{
	const struct declaration *later = NULL;

	for (size_t i = list->count; i--;) {
		if (strcmp(source_name(&list->items[i]), name) != 0)
			continue;
		if (!is_declared_later(site, &list->items[i]))
			return &list->items[i];
		later = &list->items[i];
	}
	return later;
}

static void declare_all(const struct lp_site *site, struct declarations *list)
{
	for (size_t i = block_count(site); i--;)
		declare_block(list, &site->scopes[i]);
}

bool lp_scope_find_local(const struct lp_scope *scope, const char *name, struct lp_object *ret)
{
	LP_SCOPED_FREE struct lp_variable_list undeclared = { 0 };
	LP_SCOPED_FREE struct declarations list = { 0 };

	list_undeclared(scope, &undeclared);
	declare_all(scope->site, &list);

	const struct lp_variable *variable = LP_FIND(it, &undeclared, strcmp(it->name, name) == 0);
	const struct declaration *declared = visible(scope->site, &list, name);

	if (variable || declared)
		*ret = variable ? variable->object : locate(scope, declared);
	return variable || declared;
}

/* __func__, the counters of a range-based for, Go's unnamed results. */
static bool is_compilers_own(struct declaration *declared)
{
	const char *name = source_name(declared);

	return !name[0] || name[0] == '~' || name[0] == '.' || strcmp(name, "_") == 0 ||
	       (lp_die_flag(&declared->die, DW_AT_artificial) && lp_starts_with(name, "__"));
}

void lp_scope_list(const struct lp_scope *scope, enum lp_variable_kind up_to, struct lp_variable_list *list)
{
	LP_SCOPED_FREE struct declarations declarations = { 0 };
	bool is_mark = scope->site->kind == LP_SITE_MARK, is_return = lp_site_kind_is_return(scope->site->kind);

	list_undeclared(scope, list);
	declare_all(scope->site, &declarations);
	LP_EACH(declared, &declarations) {
		enum lp_variable_kind kind =
			declared->is_parameter && !is_mark ? LP_VARIABLE_PARAMETER : LP_VARIABLE_LOCAL;

		if (kind > up_to || is_compilers_own(declared) || (is_return && !declared->is_parameter))
			continue;
		if (up_to == LP_VARIABLE_PARAMETER ||
		    visible(scope->site, &declarations, source_name(declared)) == declared)
			LP_PUSH(list, { source_name(declared), kind, locate(scope, declared), declared->die });
	}
	if (up_to == LP_VARIABLE_GLOBAL)
		lp_scope_list_globals(scope, list);
}
