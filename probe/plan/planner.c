/* What the sites of one spec share while they are planned: variables, entry sites and helpers. */
#include "planner.h"

#include "../context/context.h"

struct lp_planner lp_planner_start(struct lp_target *target, const struct lp_plan_options *options,
				   struct lp_arena *arena)
{
	return (struct lp_planner){ .target = target,
				    .options = options,
				    .arena = arena,
				    .variables = lp_variables_new(target->arch, target->binary, target->index,
								  target->code, arena),
				    .context = lp_context_new(target, options),
				    .entries = LP_MAP_OF(const struct lp_site *),
				    .helpers = LP_MAP_OF(struct lp_draft *) };
}

void lp_planner_forget_drafts(struct lp_planner *planner)
{
	LP_EACH(draft, &planner->drafts) {
		LP_RELEASE(&(*draft)->fetches);
		LP_RELEASE(&(*draft)->carries);
	}
	LP_RELEASE(&planner->drafts);
	lp_map_release(&planner->helpers);
	for (size_t i = 0; i < planner->outcome_count; i++) {
		lp_error_free(planner->outcomes[i].error);
		planner->outcomes[i] = (struct lp_argument_outcome){ 0 };
	}
}

void lp_planner_release(struct lp_planner *planner)
{
	lp_planner_forget_drafts(planner);
	lp_map_release(&planner->entries);
	lp_variables_free(planner->variables);
	lp_context_free(planner->context);
}

struct copy_key {
	uint64_t function_entry;
	const void *function_die; /* tells apart the inlined copies in one function */
};

static struct copy_key copy_of(const struct lp_site *site)
{
	Dwarf_Die *function = lp_site_function(site);

	return (struct copy_key){ site->function_entry, function ? function->addr : NULL };
}

const struct lp_site *lp_site_keep(struct lp_arena *arena, const struct lp_site *site)
{
	struct lp_site copy = *site;
	struct lp_source_frame *frames = LP_ARENA_ITEMS(arena, &site->frames);

	for (size_t i = 0; i < site->frames.count; i++) {
		frames[i].function = lp_arena_strdup(arena, frames[i].function);
		frames[i].file = lp_arena_strdup(arena, frames[i].file);
	}
	copy.frames.items = frames;
	copy.scopes = lp_arena_copy(arena, site->scopes, site->scope_count * sizeof(*site->scopes));
	return lp_arena_copy(arena, &copy, sizeof(copy));
}

void lp_planner_find_entries(struct lp_planner *planner, const struct lp_point *point)
{
	LP_SCOPED(lp_sites) sites = { 0 };
	struct lp_point entry = *point;
	struct lp_resolve_options options = planner->options->resolve;

	entry.kind = LP_POINT_ENTRY;
	options.max_sites = 0;
	options.reads_nothing = false;

	/* Without an entry, the parameters are unavailable and say so. */
	lp_error_free(lp_resolve_point(planner->target, &entry, &options, &sites));
	LP_EACH(site, &sites) {
		struct copy_key key = copy_of(site);
		bool is_only_one;
		const struct lp_site **known = lp_map_insert(&planner->entries, &key, sizeof(key), &is_only_one);

		*known = is_only_one ? lp_site_keep(planner->arena, site) : NULL;
	}
}

struct lp_scope lp_planner_scope(struct lp_planner *planner, const struct lp_site *site)
{
	struct lp_scope scope = { .variables = planner->variables,
				  .arena = planner->arena,
				  .site = site,
				  .surroundings = &planner->context->surroundings };
	struct copy_key key = copy_of(site);
	const struct lp_site **entry = lp_map_find(&planner->entries, &key, sizeof(key));

	if (entry && lp_site_kind_is_return(site->kind))
		scope.entry = *entry;
	if (!site->scope_count && !site->is_clone && site->frames.items[0].function)
		scope.signature = lp_target_signature(planner->target, site->frames.items[0].function);
	return scope;
}

struct lp_error *lp_planner_add_draft(struct lp_planner *planner, const struct lp_site *site, struct lp_draft **ret)
{
	size_t room;

	LP_TRY(planner->backend->try_site(planner->target, site, &room));
	*ret = LP_ARENA_NEW(planner->arena, struct lp_draft);
	(*ret)->site = site;
	(*ret)->room = room;
	(*ret)->recipes.fields.kind = LP_VALUE_STRUCT;
	LP_PUSH(&planner->drafts, *ret);
	return NULL;
}

bool lp_planner_can_compute(const struct lp_planner *planner, const struct lp_site *site, const struct lp_term *term)
{
	struct lp_fetch fetch = { LP_FETCH_NUMBER, term, sizeof(uint64_t), 0, "x64" };
	LP_SCOPED(lp_error) *err = planner->backend->try_fetch(planner->target, site, &fetch, &(size_t){ 0 });

	return !err && term->kind != LP_TERM_UNKNOWN;
}

static bool have_frames(struct lp_planner *planner, const struct lp_sites *sites)
{
	LP_EACH(site, sites) {
		struct lp_scope scope = lp_planner_scope(planner, site);

		if (lp_scope_frame(&scope)->kind == LP_TERM_UNKNOWN)
			return false;
	}
	return true;
}

/* The order of two hits at one address is not known. */
bool lp_sites_are_at(const struct lp_sites *sites, const struct lp_site *site)
{
	return LP_ANY(other, sites, other->link_address == site->link_address);
}

bool lp_planner_find_guard(struct lp_planner *planner, const struct lp_site *site, struct lp_guard *guard)
{
	LP_SCOPED(lp_error) *err = lp_resolve_guard(planner->target, site, guard);

	return !err && have_frames(planner, &guard->raises) && have_frames(planner, &guard->lifts) &&
	       !lp_sites_are_at(&guard->raises, site) && !lp_sites_are_at(&guard->lifts, site);
}

static struct lp_error *add_helper(struct lp_planner *planner, const struct lp_scope *scope, struct lp_draft **ret)
{
	const struct lp_site *site = scope->entry;
	LP_SCOPED(lp_guard) guard = { 0 };

	if (!site) {
		struct lp_site *start = LP_ARENA_NEW(planner->arena, struct lp_site);

		LP_TRY(lp_resolve_entry_of(planner->target, scope->site, planner->arena, start));
		site = start;
	}
	if (!lp_planner_find_guard(planner, site, &guard))
		return lp_error_new(LP_REFUSED, "a loop runs through the function's first instruction");
	LP_TRY(lp_planner_add_draft(planner, site, ret));
	(*ret)->is_helper = true;
	(*ret)->recipes.pair = planner->helpers.values.count;
	return NULL;
}

struct lp_draft *lp_planner_helper(struct lp_planner *planner, const struct lp_scope *scope)
{
	struct copy_key key = { scope->site->function_entry, scope->entry };
	bool added;

	if (lp_scope_frame(scope)->kind == LP_TERM_UNKNOWN)
		return NULL;

	struct lp_draft **helper = lp_map_insert(&planner->helpers, &key, sizeof(key), &added);

	if (added) /* where there can be none, the values that need it are unavailable and say so */
		lp_error_free(add_helper(planner, scope, helper));
	return *helper;
}
