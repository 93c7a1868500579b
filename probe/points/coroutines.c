/*
 * Where coroutines start and complete. The compiler splits one into a function that makes its state and one that
 * resumes it, and only the state says how far it has come:
 *
 * - Rust's holds a number, which is 0 before the first poll and 1 after the last.
 * - C++'s starts with a pointer to the resuming function, which is cleared at the end, as done() requires. clang skips
 *   that if it frees the state at once. The end is not seen at a return: whoever awaited it may have run by then.
 */
#include "internal/probe/coroutines.h"

#include "internal/base/string.h"
#include "internal/dwarf/die.h"
#include "internal/dwarf/symbols.h"
#include "resolver.h"

enum coroutine_style { NO_COROUTINE, RUST_POLL, GCC_ACTOR, CLANG_RESUME };
enum { RUST_UNPOLLED = 0, RUST_COMPLETE = 1, GCC_UNSTARTED = 0, GCC_FIRST_RESUMPTION = 2 };

static enum coroutine_style style_of(struct lp_target *target, const struct lp_body *body)
{
	const struct lp_symbol *symbol =
		body && body->routine ? lp_binary_symbol_at(target->binary, body->entry) : NULL;

	if (!symbol)
		return NO_COROUTINE;
	if (lp_routine_is_async(body->routine))
		return RUST_POLL;
	return lp_ends_with(symbol->name, ".actor")    ? GCC_ACTOR
	       : lp_ends_with(symbol->name, ".resume") ? CLANG_RESUME
						       : NO_COROUTINE;
}

/* The functions that resume the one that a point names. */
static struct lp_bodies find_resumers(struct lp_target *target, const struct lp_point *point)
{
	LP_SCOPED(lp_spelling) wanted = lp_spelling_of(point->function, point->function_glob);
	struct lp_bodies found = { 0 };

	if (!target->index || target->kind != LP_TARGET_FILE || wanted.is_glob)
		return found;
	LP_EACH(symbol, lp_binary_symbols(target->binary)) {
		if (symbol->kind != LP_SYMBOL_FUNCTION || symbol->name[0] != '_' || !strstr(symbol->name, wanted.bare))
			continue;
		const struct lp_body *body = lp_index_body_at(target->index, symbol->link_address);
		enum coroutine_style style = style_of(target, body);
		LP_SCOPED_FREE char *name = style ? lp_strdup(lp_routine_name(body->routine) ?: "") : NULL;
		char *closure = style == RUST_POLL ? strstr(name, "::{") : NULL;

		if (closure)
			*closure = '\0';
		if (style && body->entry == symbol->link_address && lp_spelling_matches(&wanted, name, NULL))
			LP_PUSH(&found, body);
	}
	return found;
}

bool lp_is_coroutine(struct lp_target *target, const struct lp_point *point)
{
	LP_SCOPED_FREE struct lp_bodies resumers = find_resumers(target, point);

	return resumers.count;
}

static bool calls(struct lp_target *target, const struct lp_node *node, const char *operator_name)
{
	const struct lp_symbol *callee =
		node->instruction.flow == LP_FLOW_CALL || node->instruction.flow == LP_FLOW_JUMP
			? lp_binary_symbol_at(target->binary, node->instruction.target)
			: NULL;
	LP_SCOPED_FREE char *mangled = callee ? lp_strndup(callee->name, strcspn(callee->name, "@")) : NULL;
	LP_SCOPED_FREE char *name = mangled ? lp_demangle(mangled, false) : NULL;

	return name && lp_ends_with(name, operator_name);
}

/* A word of zeros, where a register points. It may be any pointer's; only a state's has a start to go with. */
static bool clears_first_word(struct lp_target *target, const struct lp_node *node)
{
	struct lp_register_use use = lp_code_register_use(target->code, node);
	struct lp_bytes bytes = lp_binary_bytes_at(target->binary, node->instruction.address);
	size_t size = node->instruction.size;
	bool has_immediate = size > sizeof(uint32_t);

	return node->instruction.is_store && use.access.writes && !use.access.reads && !use.access.is_indexed &&
	       !use.access.offset && use.access.size == sizeof(uint64_t) && use.read == 1U << use.access.base &&
	       bytes.size >= size &&
	       (!has_immediate || memcmp(bytes.data + size - sizeof(uint32_t), "\0\0\0", sizeof(uint32_t)) == 0);
}

static void add_at(struct lp_resolver *resolver, const struct lp_body *body, const struct lp_node *node)
{
	struct lp_place place = lp_host_place_at(LP_SITE_ADDRESS, body, node->instruction.address);

	lp_add_site(resolver, &place);
}

static void add_completions(struct lp_resolver *resolver, const struct lp_body *body, bool frees_at_end)
{
	LP_EACH(node, lp_code_graph(resolver->code, body))
		if (clears_first_word(resolver->target, node) ||
		    (frees_at_end && calls(resolver->target, node, "operator delete")))
			add_at(resolver, body, node);
}

/* clang runs the first stretch in the function that was called, which has the symbol without the suffix. */
static const struct lp_body *ramp_of(struct lp_target *target, const struct lp_body *resumer)
{
	const char *name = lp_binary_symbol_at(target->binary, resumer->entry)->name;
	LP_SCOPED_FREE char *stem = lp_strndup(name, strlen(name) - strlen(".resume"));
	const struct lp_symbol *ramp = lp_binary_symbol_named(target->binary, stem, NULL);

	return ramp ? lp_index_body_at(target->index, ramp->link_address) : NULL;
}

static void add_clangs_sites(struct lp_resolver *resolver, const struct lp_body *resumer, bool completes)
{
	const struct lp_body *ramp = ramp_of(resolver->target, resumer);

	if (completes)
		add_completions(resolver, resumer, true);
	if (!ramp || !ramp->routine)
		return;
	if (completes) {
		add_completions(resolver, ramp, true);
		return;
	}
	LP_EACH(node, lp_code_graph(resolver->code, ramp)) {
		if (node->instruction.flow == LP_FLOW_CALL && node->successors.count &&
		    calls(resolver->target, node, "operator new")) {
			add_at(resolver, ramp, node + 1);
			return;
		}
	}
}

static struct lp_error *add_sites(struct lp_resolver *resolver, const struct lp_body *resumer, bool completes)
{
	enum coroutine_style style = style_of(resolver->target, resumer);
	struct lp_copy copy = { resumer, resumer->routine, resumer->entry, true };

	if (style == CLANG_RESUME) {
		add_clangs_sites(resolver, resumer, completes);
	} else if (!completes) {
		struct lp_place place = lp_body_entry(resolver, resumer, style == GCC_ACTOR);

		lp_add_site(resolver, &place);
	} else if (style == GCC_ACTOR) {
		add_completions(resolver, resumer, false);
	} else {
		return lp_add_returns(resolver, &(struct lp_named_function){ .copies = { &copy, 1, 1 } });
	}
	return NULL;
}

struct lp_error *lp_resolve_coroutine(struct lp_target *target, const struct lp_point *point,
				      const struct lp_resolve_options *options, struct lp_sites *sites)
{
	LP_SCOPED_FREE struct lp_bodies resumers = find_resumers(target, point);
	LP_SCOPED(lp_resolver) resolver = { 0 };
	bool completes = point->kind == LP_POINT_RETURN;

	LP_TRY(lp_resolver_start(&resolver, target, point, options, sites));
	LP_EACH(resumer, &resumers)
		LP_TRY(add_sites(&resolver, *resumer, completes));
	lp_tidy_sites(sites);
	if (resolver.refusal)
		return LP_TAKE(resolver.refusal);
	if (sites->count)
		return NULL;
	return lp_error_hint(lp_error_at(LP_NO_CODE, point->column,
					 "%s is a coroutine, and the compiler left no place where it %s",
					 point->function, completes ? "completes" : "starts"),
			     "give its first and last lines, and with --key a value that tells its calls apart");
}

static const struct lp_term *in_register(const struct lp_scope *scope, unsigned int number, enum lp_moment moment)
{
	if (moment == LP_ENTRY_VALUE)
		return lp_scope_entry_register(scope, number);
	return lp_term_new(scope->arena,
			   (struct lp_term){ .kind = LP_TERM_REGISTER, .moment = moment, .number = number });
}

static bool go_to_child(Dwarf_Die *die, int tag)
{
	int end = dwarf_child(die, die);

	while (!end && dwarf_tag(die) != tag)
		end = dwarf_siblingof(die, die);
	return !end;
}

/* The poll's first parameter has no name. It is a Pin around a pointer to the future. */
static bool go_to_future(Dwarf_Die *at)
{
	return lp_die_type(at, at) &&
	       (dwarf_tag(at) != DW_TAG_structure_type || (go_to_child(at, DW_TAG_member) && lp_die_type(at, at))) &&
	       lp_die_type(at, at);
}

/* Newer compilers may leave that parameter out. The future of {async_fn#0}<T> is {async_fn_env#0}<T>, beside it. */
static bool find_future_by_name(const struct lp_body *poll, Dwarf_Die *ret)
{
	struct lp_routine *root = lp_routine_root(poll->routine);
	Dwarf_Die die = lp_routine_die(root);
	LP_SCOPED_FREE char *name = lp_format("{async_fn_env%s", strchr(root->name, '#'));
	LP_SCOPED_FREE Dwarf_Die *scopes = NULL;

	for (int end = dwarf_getscopes_die(&die, &scopes) < 2 || dwarf_child(&scopes[1], ret); !end;
	     end = dwarf_siblingof(ret, ret))
		if (strcmp(dwarf_diename(ret) ?: "", name) == 0)
			return true;
	return false;
}

/* A future is laid out as an enum. */
static bool find_rust_state(Dwarf_Die future, Dwarf_Word *offset, Dwarf_Word *size)
{
	Dwarf_Attribute attribute;
	Dwarf_Die *at = &future;

	return go_to_child(at, DW_TAG_variant_part) && go_to_child(at, DW_TAG_member) &&
	       dwarf_formudata(dwarf_attr(at, DW_AT_data_member_location, &attribute), offset) == 0 &&
	       lp_die_type(at, at) && dwarf_aggregate_size(at, size) == 0 && *size <= sizeof(uint32_t);
}

/* Unoptimised code names a slot that is not filled yet. It follows the convention, in which a large result comes first.
 */
static unsigned int register_of_future(const struct lp_arch *arch, const struct lp_body *poll, Dwarf_Die *parameter)
{
	Dwarf_Die result = lp_routine_die(poll->routine);
	Dwarf_Attribute attribute;
	Dwarf_Word size = 0;
	Dwarf_Op *operations;
	size_t count;

	if (parameter && dwarf_attr(parameter, DW_AT_location, &attribute) &&
	    dwarf_getlocation_addr(&attribute, poll->entry, &operations, &count, 1) == 1 && count == 1 &&
	    (unsigned int)operations->atom - DW_OP_reg0 < arch->register_count)
		return operations->atom - DW_OP_reg0;
	if (lp_die_type(&result, &result))
		dwarf_aggregate_size(&result, &size);
	return arch->argument_registers[size > 2 * sizeof(uint64_t) && arch->call_push_size];
}

static bool find_rust_terms(struct lp_target *target, const struct lp_scope *scope, const struct lp_body *poll,
			    bool completes, struct lp_coroutine_terms *ret)
{
	Dwarf_Die parameter = lp_routine_die(poll->routine);
	struct lp_arena *arena = scope->arena;
	Dwarf_Word offset, size;

	bool has_parameter = go_to_child(&parameter, DW_TAG_formal_parameter);
	Dwarf_Die future = parameter;

	has_parameter = has_parameter && go_to_future(&future) && find_rust_state(future, &offset, &size);
	if (!has_parameter && !(find_future_by_name(poll, &future) && find_rust_state(future, &offset, &size)))
		return false;
	ret->address = in_register(scope, register_of_future(target->arch, poll, has_parameter ? &parameter : NULL),
				   completes ? LP_ENTRY_VALUE : LP_NOW);
	ret->condition = lp_term_with(arena, LP_TERM_EQUAL,
				      lp_term_load(arena, lp_term_with(arena, LP_TERM_ADD, ret->address, offset), size),
				      completes ? RUST_COMPLETE : RUST_UNPOLLED);
	return true;
}

static bool find_word(const struct lp_scope *scope, const char *text, const struct lp_term **ret)
{
	const struct lp_expression *expression;
	struct lp_object object;
	LP_SCOPED(lp_error) *err = lp_parse_argument(text, &(size_t){ 0 }, scope->arena, &expression)
					   ?: lp_scope_evaluate(scope, expression, &object);

	return !err && (*ret = lp_object_word(scope->arena, &object))->kind != LP_TERM_UNKNOWN;
}

/* One that is suspended before its first statement starts again when it is resumed. */
static bool find_gccs_start(const struct lp_scope *scope, struct lp_coroutine_terms *ret)
{
	struct lp_arena *arena = scope->arena;
	const struct lp_term *index;

	if (!find_word(scope, "frame_ptr", &ret->address) || !find_word(scope, "frame_ptr->_Coro_resume_index", &index))
		return false;
	ret->condition = lp_term_binary(arena, LP_TERM_OR, lp_term_with(arena, LP_TERM_EQUAL, index, GCC_UNSTARTED),
					lp_term_with(arena, LP_TERM_EQUAL, index, GCC_FIRST_RESUMPTION));
	return true;
}

static bool find_terms(struct lp_target *target, const struct lp_scope *scope, bool completes,
		       struct lp_coroutine_terms *ret)
{
	const struct lp_body *body = lp_index_body_at(target->index, scope->site->function_entry);
	enum coroutine_style style = style_of(target, body);

	if (style == RUST_POLL)
		return find_rust_terms(target, scope, body, completes, ret);
	if (style == GCC_ACTOR && !completes)
		return find_gccs_start(scope, ret);
	const struct lp_node *node =
		body ? lp_graph_at(lp_code_graph(target->code, body), scope->site->value_address) : NULL;

	if (!node)
		return false;
	ret->address =
		in_register(scope,
			    !completes			      ? target->arch->result_registers[0]
			    : clears_first_word(target, node) ? lp_code_register_use(target->code, node).access.base
							      : target->arch->argument_registers[0],
			    LP_NOW);
	return true;
}

struct lp_error *lp_coroutine_at(struct lp_target *target, const struct lp_scope *scope, bool completes,
				 struct lp_coroutine_terms *ret)
{
	*ret = (struct lp_coroutine_terms){ 0 };
	if (find_terms(target, scope, completes, ret))
		return NULL;
	return lp_error_hint(lp_error_new(LP_UNAVAILABLE, "this is a coroutine, and its state cannot be found"),
			     "give its first and last lines, and with --key a value that tells its calls apart");
}
