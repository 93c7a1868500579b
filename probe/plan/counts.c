/* Planning for sites whose hits are only counted. */
#include "planner.h"

static struct lp_error *draft_sites(struct lp_planner *planner, struct lp_plan *plan)
{
	struct lp_draft *draft;

	LP_EACH(site, &plan->sites)
		LP_TRY(lp_planner_add_draft(planner, site, &draft));
	return NULL;
}

struct lp_error *lp_plan_counts(struct lp_target *target, const struct lp_sites *sites, const char *name,
				const struct lp_plan_options *options, struct lp_plan **ret)
{
	LP_SCOPED(lp_plan) *plan = LP_NEW(struct lp_plan);
	LP_SCOPED(lp_planner) planner = lp_planner_start(target, options, &plan->arena);

	plan->action = LP_ACTION_COUNT;
	plan->target = target;
	LP_EACH(site, sites)
		LP_PUSH(&plan->sites, *site);
	LP_TRY(lp_choose_backend(&planner, plan, draft_sites));
	lp_plan_make_events(&planner, plan);
	plan->name = lp_arena_strdup(&plan->arena, name);
	LP_TRY(lp_place_condition(&planner, plan));
	*ret = LP_TAKE(plan);
	return NULL;
}
