/* The one place that chooses a plan's back end and where its condition runs, and that says why. */
#include "planner.h"

/* The first takes any plan. A later one takes it over where it would do better. */
static const struct lp_backend *const backends[] = { &lp_tracefs_backend, &lp_bpf_backend };

const struct lp_backend *lp_ablest_backend(void)
{
	return backends[LP_COUNT(backends) - 1];
}

static bool filter_takes_condition(const struct lp_planner *planner)
{
	LP_EACH(draft, &planner->drafts) {
		struct lp_fetch fetches[LP_MAX_ARGUMENTS];

		for (size_t i = 0; i < (*draft)->fetches.count; i++)
			fetches[i] = (*draft)->fetches.items[i].fetch;
		if ((*draft)->recipes.condition && !lp_filter_can_test((*draft)->recipes.condition, fetches))
			return false;
	}
	return true;
}

/* What the back end that the sites are drafted for does badly, or NULL. */
static const char *shortfall_of(const struct lp_planner *planner, const struct lp_plan *plan)
{
	enum lp_condition_way way = planner->options->conditions;

	if (planner->backend->runs_programs)
		return NULL;
	if (planner->shortfall || !lp_plan_has_condition(plan) || way == LP_CONDITION_IN_RECORDER)
		return planner->shortfall;
	if (way == LP_CONDITION_IN_BPF)
		return "it was asked for";
	return filter_takes_condition(planner) ? NULL : "a filter cannot express the condition";
}

static struct lp_error *draft_for(const struct lp_backend *backend, struct lp_planner *planner, struct lp_plan *plan,
				  lp_drafter *draft)
{
	if (planner->backend == backend)
		return NULL;
	lp_planner_forget_drafts(planner);
	planner->backend = backend;
	planner->refusal = NULL;
	return draft(planner, plan);
}

/* Gives the plan to the back end if that gains something, and it refuses nothing. */
static struct lp_error *consider(const struct lp_backend *backend, struct lp_planner *planner, struct lp_plan *plan,
				 lp_drafter *draft)
{
	struct lp_offer offer = backend->offer(plan, planner->options);

	if (!offer.obstacle && !offer.gain) {
		LP_TRY(draft_for(plan->backend, planner, plan, draft));
		offer.gain = shortfall_of(planner, plan);
	}
	if (offer.gain) {
		LP_SCOPED(lp_error) *err = backend->try_site(plan->target, plan->sites.items, &(size_t){ 0 });

		if (!err)
			LP_TRY(draft_for(backend, planner, plan, draft));
		offer.obstacle = err ? lp_arena_strdup(&plan->arena, err->message) : planner->refusal;
	}
	if (offer.gain && !offer.obstacle) {
		plan->backend = backend;
		plan->why = offer.gain;
		planner->obstacle = NULL;
	} else if (offer.obstacle && plan->backend == backends[0]) {
		plan->why = planner->obstacle = offer.obstacle;
	}
	return NULL;
}

struct lp_error *lp_choose_backend(struct lp_planner *planner, struct lp_plan *plan, lp_drafter *draft)
{
	planner->backend = NULL;
	plan->backend = backends[0];
	plan->why = "it can do all that is needed";
	for (size_t i = 1; i < LP_COUNT(backends); i++)
		LP_TRY(consider(backends[i], planner, plan, draft));
	return draft_for(plan->backend, planner, plan, draft);
}

static void say_where(const struct lp_plan *plan, const struct lp_planned_event *event, const char *where,
		      const char *detail)
{
	lp_notice(plan->target->notices, LP_DETAIL, "the condition of %s runs %s%s%s", event->name, where,
		  detail ? ": " : "", detail ?: "");
}

static struct lp_error *place_in_filter(struct lp_plan *plan, struct lp_planned_event *event, bool is_demanded)
{
	LP_SCOPED(lp_text) filter = { 0 };
	LP_SCOPED(lp_error) *err = lp_condition_filter(event, &filter);
	const struct lp_term *condition = event->sites.items->recorded_condition;

	/* A filter sees only a string of any length, which no session fetches. */
	if (err && is_demanded && !lp_term_has(condition, LP_TERM_STRING_EQUAL) &&
	    !lp_term_has(condition, LP_TERM_STRING_GLOB))
		return lp_error_prefix(LP_TAKE(err), "the condition cannot run as a filter");
	if (!err)
		event->filter = lp_arena_strdup(&plan->arena, lp_text_string(&filter));
	say_where(plan, event, err ? "in the recorder" : "as a filter", err ? err->message : event->filter);
	return NULL;
}

struct lp_error *lp_place_condition(const struct lp_planner *planner, struct lp_plan *plan)
{
	enum lp_condition_way way = planner->options->conditions;
	const char *refusal = plan->backend->runs_programs ? planner->condition_refusal : plan->why;

	if (!planner->options->session_group)
		return NULL;
	lp_notice(plan->target->notices, LP_DETAIL, "%s uses %s: %s", plan->name, plan->backend->name, plan->why);
	if (planner->options->limits.pointers && (planner->obstacle || lp_target_is_in_kernel(plan->target)))
		lp_notice(plan->target->notices, LP_WARNING, "--deref follows no pointer for %s: %s", plan->name,
			  planner->obstacle ?: "in the kernel, one may lead to a device's registers");
	if (lp_plan_has_condition(plan) && way == LP_CONDITION_IN_BPF && refusal)
		return lp_error_new(LP_UNSUPPORTED, "the condition cannot run in BPF: %s", refusal);
	LP_EACH(event, &plan->events) {
		if (!lp_plan_has_condition(plan) || event->is_helper)
			continue;
		if (way == LP_CONDITION_IN_RECORDER)
			say_where(plan, event, "in the recorder", NULL);
		else if (plan->backend->runs_programs)
			say_where(plan, event,
				  !refusal			  ? "in BPF"
				  : event->sites.items->condition ? "in BPF, and then in the recorder"
								  : "in the recorder",
				  refusal);
		else
			LP_TRY(place_in_filter(plan, event, way == LP_CONDITION_IN_FILTER));
	}
	return NULL;
}
