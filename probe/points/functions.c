/* From a name to the copies of the functions that it stands for, by DWARF and by symbols. */
#include "internal/base/map.h"
#include "internal/base/string.h"
#include "internal/dwarf/folded.h"
#include "internal/dwarf/source.h"
#include "internal/dwarf/symbols.h"
#include "resolver.h"

struct function_search {
	struct lp_resolver *resolver;
	const struct lp_spelling *name;
	struct lp_named_function *function;
	struct lp_map taken; /* the entries that are out-of-line copies already, or must not become ones */
	LP_VECTOR(const struct lp_symbol *) symbols;
	const char *other_file; /* of a function that has the name but is not in @SRC */
	bool has_ifunc;
};

void lp_named_function_release(struct lp_named_function *function)
{
	LP_RELEASE(&function->copies);
	LP_RELEASE(&function->roots);
	LP_RELEASE(&function->routines);
}

enum lp_symbol_role lp_body_role(struct lp_resolver *resolver, const struct lp_body *body)
{
	/* A copy that the compiler made has an origin, and asking that first spares sorting the symbols. */
	const struct lp_symbol *symbol =
		!body->routine || body->routine->origin ? lp_binary_symbol_at(resolver->binary, body->entry) : NULL;

	return symbol ? lp_symbol_role(symbol->name, NULL) : LP_ROLE_FUNCTION;
}

static bool is_in_wanted_file(struct function_search *search, const struct lp_copy *copy)
{
	const char *wanted = search->resolver->point->file;
	const char *file = wanted && copy->routine ? lp_routine_definition(copy->routine).file : NULL;

	if (!wanted || (file && lp_path_matches(file, wanted)))
		return true;
	search->other_file = search->other_file ?: file;

	/* The file may also be the one that includes the header. */
	Dwarf_Die die = copy->routine ? lp_routine_die(copy->routine) : (Dwarf_Die){ 0 }, unit;

	return die.addr && dwarf_diecu(&die, &unit, NULL, NULL) && lp_path_matches(dwarf_diename(&unit) ?: "", wanted);
}

static void add_copy(struct function_search *search, struct lp_copy copy)
{
	if (!is_in_wanted_file(search, &copy) ||
	    (!lp_copy_is_inlined(&copy) && !lp_map_add(&search->taken, &copy.entry, sizeof(copy.entry))))
		return;
	LP_PUSH(&search->function->copies, copy);
	if (copy.routine)
		LP_PUSH(&search->function->routines, copy.routine);
}

/* With -fpatchable-function-entry, as in arm64's kernels, gcc's DWARF starts a function after its symbol's nops. */
static bool is_taken(struct function_search *search, uint64_t address)
{
	struct lp_resolver *resolver = search->resolver;

	if (lp_map_find(&search->taken, &address, sizeof(address)))
		return true;
	for (uint64_t at = lp_code_past_padding(resolver->code, address); at > address; at--) {
		const struct lp_symbol *symbol =
			lp_map_find(&search->taken, &at, sizeof(at)) ? lp_binary_symbol_at(resolver->binary, at) : NULL;

		if (symbol && symbol->link_address == address)
			return true;
	}
	return false;
}

static void add_code_at(struct function_search *search, uint64_t address, bool is_named_exactly)
{
	const struct lp_body *body =
		is_taken(search, address) ? NULL : lp_index_body_at(search->resolver->index, address);

	if (body)
		add_copy(search, (struct lp_copy){ body, body->entry == address ? body->routine : NULL, address,
						   is_named_exactly });
}

/* The padding before a kernel function has a symbol of its own. */
static bool is_padding(const struct lp_symbol *symbol)
{
	return lp_starts_with(symbol->name, "__pfx_");
}

static void find_symbols(struct function_search *search)
{
	const struct lp_spelling *name = search->name;

	LP_EACH(symbol, lp_binary_symbols(search->resolver->binary)) {
		bool is_code = symbol->kind == LP_SYMBOL_FUNCTION || symbol->kind == LP_SYMBOL_IFUNC ||
			       (symbol->kind == LP_SYMBOL_LABEL && !name->is_glob);

		if (!is_code || !lp_spelling_matches_symbol(name, symbol->name) ||
		    (name->version && strcmp(name->version, symbol->version ?: "") != 0))
			continue;
		if (name->is_glob && is_padding(symbol))
			continue;
		LP_PUSH(&search->symbols, symbol);
		if (symbol->kind == LP_SYMBOL_IFUNC)
			lp_map_add(&search->taken, &symbol->link_address, sizeof(symbol->link_address));
	}
}

static void add_symbol(struct function_search *search, const struct lp_symbol *symbol)
{
	struct lp_resolver *resolver = search->resolver;
	enum lp_symbol_role role = lp_symbol_role(symbol->name, NULL);
	bool is_named_exactly = !strcmp(symbol->name, search->name->text);

	if (symbol->kind == LP_SYMBOL_IFUNC) {
		LP_SCOPED_FREE struct lp_addresses implementations = { 0 };

		search->has_ifunc = true;
		lp_code_implementations(resolver->code, resolver->index, symbol->link_address, &implementations);
		LP_EACH(address, &implementations)
			add_code_at(search, *address, false);
	} else if (is_named_exactly || (role != LP_ROLE_COLD && role != LP_ROLE_RESOLVER)) {
		add_code_at(search, symbol->link_address, is_named_exactly);
	}
}

static void search_for_name(struct function_search *search)
{
	struct lp_named_function *function = search->function;
	LP_SCOPED_FREE struct lp_routines routines = { 0 };

	if (!search->name->is_short_go)
		find_symbols(search);
	if (!search->name->version)
		lp_index_find_routines(search->resolver->index, search->name, &function->roots);
	lp_index_find_copies(search->resolver->index, &function->roots, &routines);
	LP_EACH(routine, &routines)
		add_copy(search, lp_copy_of(*routine));
	LP_EACH(symbol, &search->symbols)
		add_symbol(search, *symbol);
	for (size_t i = 0; !function->copies.count && i < function->roots.count; i++) {
		const struct lp_body *twin = lp_index_folded_into(search->resolver->index, function->roots.items[i]);

		if (twin)
			add_code_at(search, twin->entry, false);
	}
	lp_routines_sort(&function->routines);
	LP_RELEASE(&search->symbols);
	lp_map_release(&search->taken);
}

static struct lp_error *hint_similar_functions(struct lp_resolver *resolver, const struct lp_spelling *name,
					       struct lp_error *err)
{
	LP_SCOPED_FREE struct lp_strings names = { 0 };

	LP_EACH(symbol, lp_binary_symbols(resolver->binary)) {
		if (symbol->kind == LP_SYMBOL_PLT && !strcmp(symbol->name, name->text))
			return lp_error_hint(err, "it calls %s in a library: name that library with -x", name->text);
		if (symbol->kind == LP_SYMBOL_DATA && !strcmp(symbol->name, name->text))
			return lp_error_hint(err,
					     "%s is a variable: give it as an argument, after a function or a line",
					     name->text);
		if (symbol->kind == LP_SYMBOL_FUNCTION || symbol->kind == LP_SYMBOL_IFUNC)
			LP_PUSH(&names, symbol->name);
	}
	lp_index_routine_names(resolver->index, &names);
	return lp_hint_similar(err, name->bare, &names);
}

/* The scopes or the parameters may be what is wrong. False if no function has the name's last component. */
static bool hint_namesakes(struct lp_resolver *resolver, const struct lp_spelling *name, struct lp_error *err)
{
	enum { MAX_SHOWN = 4 };
	LP_SCOPED(lp_spelling) bare = lp_spelling_of(name->bare, NULL);
	LP_SCOPED(lp_text) text = { 0 };
	size_t count = 0;

	LP_EACH(symbol, lp_binary_symbols(resolver->binary)) {
		if (count == MAX_SHOWN || symbol->kind != LP_SYMBOL_FUNCTION ||
		    !lp_spelling_matches_symbol(&bare, symbol->name))
			continue;

		size_t length;

		lp_symbol_role(symbol->name, &length);

		LP_SCOPED_FREE char *stem = lp_strndup(symbol->name, length);
		LP_SCOPED_FREE char *demangled = lp_demangle(stem, name->parameters);

		if (!strstr(lp_text_string(&text), demangled ?: stem))
			lp_text_printf(&text, "%s%s", count++ ? "; " : "", demangled ?: stem);
	}
	if (count)
		lp_error_hint(err, "it has %s", lp_text_string(&text));
	return count;
}

static struct lp_error *explain_absence(struct function_search *search)
{
	struct lp_resolver *resolver = search->resolver;
	const struct lp_point *point = resolver->point;
	const char *name = point->function;

	if (search->other_file)
		return lp_error_hint(lp_error_at(LP_NOT_FOUND, point->file_column, "no function '%s' is defined in %s",
						 name, point->file),
				     "there is one in %s", search->other_file);
	if (search->has_ifunc)
		return lp_error_hint(
			lp_error_at(LP_NO_CODE, point->column,
				    "'%s' is an IFUNC, and what its resolver picks could not be worked out", name),
			"probe an implementation by its own name; -F lists them");

	LP_SCOPED(lp_error) *no_debug = lp_missing_debug(resolver);
	struct lp_error *err = lp_error_at(LP_NOT_FOUND, point->column, "%s has no function %s'%s'",
					   resolver->target->name, search->name->is_glob ? "that matches " : "", name);

	if (!search->name->is_glob && !search->function->roots.count && !hint_namesakes(resolver, search->name, err))
		hint_similar_functions(resolver, search->name, err);
	if (LP_ANY(root, &search->function->roots, !(*root)->is_declaration))
		lp_error_hint(err, "the source defines it, but the compiler or the linker kept none of its code");
	if (no_debug)
		lp_error_hint(err, "%s%s%s", no_debug->message, no_debug->hint ? "\n" : "", no_debug->hint ?: "");
	err = lp_target_hint_elsewhere(resolver->target, name, err);
	return err->hint ? err : lp_error_hint(err, "'lineprobe probe -F' on that target lists its functions");
}

/* The rows of a folded function may all seem to be another's, so no site would be there to refuse. */
static struct lp_error *refuse_if_all_folded(struct lp_resolver *resolver, const struct lp_named_function *function)
{
	LP_SCOPED(lp_error) *err = NULL;

	LP_EACH(copy, &function->copies) {
		lp_error_free(err);
		err = lp_check_folding(resolver, copy->body);
		if (!err)
			break;
	}
	return LP_TAKE(err);
}

static bool find_by_short_go_name(struct lp_resolver *resolver, struct lp_named_function *function)
{
	LP_SCOPED(lp_spelling) name = lp_spelling_of(resolver->point->function, NULL);

	if (!lp_binary_section_named(resolver->binary, ".noptrdata")) /* only Go's linker makes it */
		return false;
	name.is_short_go = true;
	search_for_name(&(struct function_search){ .resolver = resolver, .name = &name, .function = function });
	return function->copies.count;
}

static bool is_body_of(struct lp_routine *body, const struct lp_routines *functions)
{
	const char *name = lp_routine_name(body) ?: "", *last = strstr(name, "::{");
	LP_SCOPED_FREE char *scope = last && !strstr(last + 1, "::") ? lp_strndup(name, last - name) : NULL;

	return scope && LP_ANY(function, functions, strcmp(lp_routine_name(*function) ?: "", scope) == 0);
}

/* The lines of a Rust async fn are in a function of their own, in a namespace of its name. */
static void add_async_bodies(struct lp_resolver *resolver, struct lp_named_function *function)
{
	if (!function->roots.count || lp_unit_habits(function->roots.items[0]->unit)->language != LP_LANGUAGE_RUST)
		return;

	struct lp_spelling name = { .text = "{{closure}}",
				    .bare = "{async_fn#0}" }; /* its linkage name, and its DIE's */
	LP_SCOPED(lp_named_function) all = { 0 }, own = { 0 };

	lp_index_find_routines(resolver->index, &name, &all.roots);
	LP_EACH(root, &all.roots)
		if (is_body_of(*root, &function->roots))
			LP_PUSH(&own.roots, *root);
	lp_index_find_copies(resolver->index, &own.roots, &own.routines);
	LP_EACH(routine, &own.routines) {
		LP_PUSH(&function->copies, lp_copy_of(*routine));
		LP_PUSH(&function->routines, *routine);
	}
	lp_routines_sort(&function->routines);
}

struct lp_error *lp_find_function(struct lp_resolver *resolver, struct lp_named_function *function)
{
	const struct lp_point *point = resolver->point;
	LP_SCOPED(lp_spelling) name = lp_spelling_of(point->function, point->function_glob);
	struct function_search search = { .resolver = resolver, .name = &name, .function = function };
	bool needs_lines = point->kind == LP_POINT_RELATIVE_LINE || point->kind == LP_POINT_PATTERN;
	bool may_omit_scopes = !name.is_whole && !name.is_glob;

	/* Under its exact name, an instance of a generic Go function is only a wrapper that most calls go past. */
	if (strchr(point->function, '[') && find_by_short_go_name(resolver, function))
		return refuse_if_all_folded(resolver, function);

	/* `read` means the global function if there is one, and the methods of that name only if there is none. */
	name.is_whole = true;
	search_for_name(&search);
	if (may_omit_scopes && !(needs_lines ? function->routines.count : function->copies.count)) {
		name.is_whole = false;
		lp_named_function_release(function);
		search_for_name(&search);
	}
	if (may_omit_scopes && !function->copies.count)
		find_by_short_go_name(resolver, function);
	if (needs_lines)
		add_async_bodies(resolver, function);
	return function->copies.count ? refuse_if_all_folded(resolver, function) : explain_absence(&search);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void list_symbols(struct lp_binary *binary, bool demangle, struct lp_function_list *list)
{
	size_t length;

	LP_EACH(symbol, lp_binary_symbols(binary)) {
		if ((symbol->kind != LP_SYMBOL_FUNCTION && symbol->kind != LP_SYMBOL_IFUNC) || is_padding(symbol))
			continue;
		lp_symbol_role(symbol->name, &length);

		const char *stem = lp_arena_strndup(&list->arena, symbol->name, length);
		LP_SCOPED_FREE char *demangled = demangle ? lp_demangle(stem, false) : NULL;

		LP_PUSH(&list->names, demangled ? lp_arena_strdup(&list->arena, demangled) : stem);
	}
}

struct lp_error *lp_resolve_functions(struct lp_target *target, bool demangle, struct lp_function_list *list)
{
	if (target->binary)
		list_symbols(target->binary, demangle, list);
	else
		LP_TRY(lp_target_kallsyms_functions(target, &list->names));
	LP_SORT(&list->names, by_name);
	LP_DROP_REPEATS(name, last, &list->names, strcmp(*name, *last) == 0);
	return NULL;
}

void lp_function_list_release(struct lp_function_list *list)
{
	LP_RELEASE(&list->names);
	lp_arena_release(&list->arena);
}
