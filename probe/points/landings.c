/* A call that may end anywhere still comes back to its caller. The instruction after each direct call is probed. */
#include "internal/base/file.h"
#include "internal/dwarf/symbols.h"
#include "returns.h"

enum { MAX_LANDINGS = 24, MAX_CALLS_TRIED = 200, PAGE_SIZE = 4096 };

struct landing_search {
	struct lp_resolver *resolver;
	struct lp_site exit;
	LP_VECTOR(struct lp_landing) landings;
	size_t calls_tried;
};

/* NULL past the last, and from one that cannot be opened. */
static struct lp_target *loaded_file(struct lp_resolver *resolver, size_t index)
{
	struct lp_loaded_files *files = resolver->options->loaded_files;
	struct lp_target *file = NULL;
	LP_SCOPED(lp_error) *err = files->open(files, index, &file);

	return err ? NULL : file;
}

/* One file may be open under several names. */
static bool is_own(const struct lp_resolver *resolver, const struct lp_target *file)
{
	return lp_path_leads_to(file->tracefs_path, lp_binary_fd(resolver->binary));
}

/* The file's first definition of the name, or its next after one. */
static const struct lp_symbol *definition_in(struct lp_binary *binary, const char *name, const struct lp_symbol *after)
{
	do
		after = lp_binary_symbol_named(binary, name, after);
	while (after && (!after->is_global || after->kind == LP_SYMBOL_PLT));
	return after;
}

const struct lp_body *lp_body_bound_to(struct lp_resolver *resolver, const char *import)
{
	const struct lp_symbol *own = definition_in(resolver->binary, import, NULL);
	struct lp_target *file;

	for (const struct lp_symbol *it = own; it; it = definition_in(resolver->binary, import, it))
		if (it->kind != LP_SYMBOL_FUNCTION || it->link_address != own->link_address)
			return NULL;
	for (size_t i = 0; own && (file = loaded_file(resolver, i)) && !is_own(resolver, file); i++)
		if (definition_in(file->binary, import, NULL))
			return NULL;
	return own ? lp_index_body_at(resolver->index, own->link_address) : NULL;
}

/* The instruction after a call, if nothing else leads there and it can take a probe. */
static const struct lp_node *landing_after(struct lp_target *file, uint64_t call_address, uint64_t callee)
{
	const struct lp_body *caller = lp_index_body_at(file->index, call_address);
	LP_SCOPED(lp_error) *err = file->code ? NULL : lp_code_new(file->binary, &file->code);
	struct lp_code *code = file->code;
	const struct lp_node *call = caller && !err ? lp_graph_at(lp_code_graph(code, caller), call_address) : NULL;

	if (!call || call->instruction.target != callee || !call->successors.count || call[1].is_jumped_to ||
	    lp_code_refusal(code, &call[1].instruction) || lp_code_function_refusal(code, caller, call_address))
		return NULL;
	return call + 1;
}

static void add_landing(struct landing_search *search, struct lp_target *file, uint64_t address)
{
	struct lp_sites *sites = search->resolver->sites;
	struct lp_cursor call = { .rest = lp_binary_bytes_at(file->binary, address - sizeof(uint32_t)) };
	struct lp_landing landing = { address % PAGE_SIZE, lp_read_u32(&call) };
	struct lp_site site = search->exit;
	LP_SCOPED(lp_text) place = { 0 };

	site.kind = LP_SITE_LANDING;
	site.link_address = address;
	site.tail_watches = NULL;

	LP_SCOPED(lp_error) *err = lp_target_place(file, &site, &place);

	/* At the start of a page, it could not be told from another probe's trampoline without reading before that. */
	if (err || !landing.page_offset)
		return;
	if (file != search->resolver->target) {
		site.other_place = lp_arena_strdup(&sites->arena, lp_text_string(&place));
		site.other_file = file->binary;
	}
	LP_PUSH(sites, site);
	LP_PUSH(&search->landings, landing);
}

static void search_file(struct landing_search *search, struct lp_target *file, uint64_t callee)
{
	for (uint64_t call = 0; search->landings.count < MAX_LANDINGS && search->calls_tried < MAX_CALLS_TRIED &&
				(call = lp_binary_next_call(file->binary, callee, call));
	     search->calls_tried++) {
		const struct lp_node *landing = landing_after(file, call, callee);

		if (landing)
			add_landing(search, file, landing->instruction.address);
	}
}

static void search_imports(struct landing_search *search, struct lp_target *file, const char *name)
{
	LP_EACH(symbol, lp_binary_symbols(file->binary))
		if (symbol->kind == LP_SYMBOL_PLT && !strcmp(symbol->name, name))
			search_file(search, file, symbol->link_address);
}

struct lp_landings lp_add_landings(struct lp_resolver *resolver, const struct lp_body *body, struct lp_site exit)
{
	struct landing_search search = { resolver, .exit = exit };
	bool is_library = lp_binary_kind(resolver->binary) == LP_BINARY_LIBRARY;
	struct lp_target *file;

	LP_EACH(symbol, lp_binary_symbols(resolver->binary)) {
		if (!is_library || symbol->link_address != body->entry || !symbol->is_global ||
		    lp_body_bound_to(resolver, symbol->name) != lp_index_body_at(resolver->index, body->entry))
			continue;
		for (size_t i = 0; (file = loaded_file(resolver, i)); i++)
			if (!is_own(resolver, file))
				search_imports(&search, file, symbol->name);
		search_imports(&search, resolver->target, symbol->name);
	}
	search_file(&search, resolver->target, body->entry);

	struct lp_landings landings = { LP_ARENA_ITEMS(&resolver->sites->arena, &search.landings),
					search.landings.count };

	LP_RELEASE(&search.landings);
	return landings;
}
