/* The variables at a point, and where those without a value have one. */
#include "planner.h"

#include "internal/probe/variables.h"

/* For one function: its lines, and for each variable's name, at which of them it has a value. */
struct liveness {
	struct lp_listing listing;
	struct lp_map flags_by_name;
};

struct lister {
	struct lp_planner planner;
	const struct lp_variable_options *options;
	struct lp_map functions; /* their liveness, by file and line */
};

static void mark_live_variables(struct lp_planner *planner, struct liveness *liveness, size_t line,
				const struct lp_site *site)
{
	LP_SCOPED_FREE struct lp_variable_list variables = { 0 };
	struct lp_scope scope = lp_planner_scope(planner, site);

	lp_scope_list(&scope, LP_VARIABLE_LOCAL, &variables);
	LP_EACH(variable, &variables) {
		bool **flags = lp_map_insert(&liveness->flags_by_name, variable->name, strlen(variable->name), NULL);

		*flags = *flags ?: LP_ARENA_ARRAY(planner->arena, bool, liveness->listing.lines.count);
		(*flags)[line] = (*flags)[line] || !lp_planner_why_unavailable(planner, site, &variable->object);
	}
}

static struct liveness *liveness_around(struct lister *lister, const struct lp_site *site)
{
	const struct lp_source_frame *frame = site->frames.items;
	LP_SCOPED_FREE char *key = lp_format("%s:%u", frame->file ?: "", frame->function_line);
	bool added;
	struct liveness *liveness = lp_map_insert(&lister->functions, key, strlen(key), &added);

	if (!added)
		return liveness;
	liveness->flags_by_name = LP_MAP_OF(bool *);
	if (!lp_planner_list_function(&lister->planner, site, &liveness->listing))
		return liveness;
	for (size_t i = 0; i < liveness->listing.lines.count; i++) {
		const struct lp_listed_line *line = &liveness->listing.lines.items[i];

		for (size_t j = 0; j < line->site_count && line->function_line == frame->function_line; j++)
			mark_live_variables(&lister->planner, liveness, i, &line->sites[j]);
	}
	return liveness;
}

static const char *live_lines(struct lister *lister, const struct lp_site *site, const char *name)
{
	LP_SCOPED(lp_text) text = { 0 };
	struct liveness *liveness = liveness_around(lister, site);
	bool **flags = lp_map_find(&liveness->flags_by_name, name, strlen(name));

	if (flags)
		lp_lines_text(&liveness->listing, *flags, "", 0, &text);
	return text.size ? lp_arena_strdup(lister->planner.arena, lp_text_string(&text)) : NULL;
}

static struct lp_listed_variable describe(struct lister *lister, const struct lp_scope *scope,
					  const struct lp_variable *variable)
{
	LP_SCOPED_FREE struct lp_address_ranges ranges = { 0 };
	struct lp_listed_variable listed = {
		.name = variable->name,
		.type = variable->object.type->name,
		.kind = variable->kind,
		.reason = lp_planner_why_unavailable(&lister->planner, scope->site, &variable->object),
	};

	if (variable->kind == LP_VARIABLE_GLOBAL)
		return listed;
	if (listed.reason || lister->options->with_ranges)
		listed.live_lines = live_lines(lister, scope->site, variable->name);
	if (lister->options->with_ranges)
		lp_scope_live_ranges(scope, variable, &ranges);
	listed.ranges = LP_ARENA_ITEMS(scope->arena, &ranges);
	listed.range_count = ranges.count;
	return listed;
}

static struct lp_site_variables list_site(struct lister *lister, const struct lp_site *site)
{
	LP_SCOPED_FREE struct lp_variable_list variables = { 0 };
	struct lp_scope scope = lp_planner_scope(&lister->planner, site);

	lp_scope_list(&scope, lister->options->with_globals ? LP_VARIABLE_GLOBAL : LP_VARIABLE_LOCAL, &variables);

	struct lp_listed_variable *items = LP_ARENA_ARRAY(scope.arena, struct lp_listed_variable, variables.count);

	for (size_t i = 0; i < variables.count; i++)
		items[i] = describe(lister, &scope, &variables.items[i]);
	return (struct lp_site_variables){ site, items, variables.count };
}

struct lp_error *lp_list_variables(struct lp_target *target, const struct lp_point *point,
				   const struct lp_variable_options *options, struct lp_variable_listing *listing)
{
	LP_TRY(lp_resolve_point(target, point, &options->resolve, &listing->sites));

	struct lp_plan_options plan_options = { .resolve = options->resolve, .may_use_bpf = true };
	struct lister lister = { lp_planner_start(target, &plan_options, &listing->arena), options,
				 LP_MAP_OF(struct liveness) };
	bool is_known = LP_ANY(site, &listing->sites,
			       site->scope_count || site->kind == LP_SITE_MARK ||
				       lp_planner_scope(&lister.planner, site).signature);

	lister.planner.backend = lp_ablest_backend();
	if (point->kind == LP_POINT_RETURN)
		lp_planner_find_entries(&lister.planner, point);
	LP_EACH(site, &listing->sites)
		LP_PUSH(listing, list_site(&lister, site));
	LP_EACH_VALUE(struct liveness, liveness, &lister.functions) {
		lp_listing_release(&liveness->listing);
		lp_map_release(&liveness->flags_by_name);
	}
	lp_map_release(&lister.functions);
	lp_planner_release(&lister.planner);
	if (is_known)
		return NULL;
	return lp_hint_debug_information(target,
					 lp_error_new(LP_NO_DEBUG, "listing variables needs debug information"));
}

void lp_variable_listing_release(struct lp_variable_listing *listing)
{
	LP_RELEASE(listing);
	lp_sites_release(&listing->sites);
	lp_arena_release(&listing->arena);
}
