/* The one place that chooses a plan's back end and where its condition runs, and that says why. */
#include "planner.h"

static bool has_condition(const struct lp_plan *plan)
{
	return plan->spec && plan->spec->condition;
}

static const char *why_not_bpf(const struct lp_plan_options *options, const struct lp_plan *plan)
{
	if (!options->session_group)
		return "a lasting probe outlives every BPF program";
	if (!options->may_use_bpf)
		return "BPF is turned off, or not available";
	return has_condition(plan) && options->conditions == LP_CONDITION_IN_FILTER ? "a filter was asked for" : NULL;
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

/* After drafting for tracefs. */
static const char *gain_from_bpf(const struct lp_planner *planner, const struct lp_plan *plan)
{
	enum lp_condition_way way = planner->options->conditions;

	if (planner->bpf_gain || !has_condition(plan) || way == LP_CONDITION_IN_RECORDER)
		return planner->bpf_gain;
	if (way == LP_CONDITION_IN_BPF)
		return "it was asked for";
	return filter_takes_condition(planner) ? NULL : "a filter cannot express the condition";
}

/* What BPF gains whatever the sites fetch, or NULL. The kernel may skip a kprobe's program, and does not count that. */
static const char *sure_gain_from_bpf(const struct lp_plan_options *options, const struct lp_plan *plan)
{
	if (plan->action == LP_ACTION_COUNT)
		return "it counts in the kernel";
	if (plan->target->kind != LP_TARGET_FILE)
		return NULL;
	return lp_bpf_ring_is_usable(options->with_stacks) ? "its ring is the cheapest way out of the kernel"
							   : "its probes share a trigger, and so are removed at once";
}

static struct lp_error *redraft(struct lp_planner *planner, struct lp_plan *plan, lp_drafter *draft,
				const struct lp_backend *backend, const char *why)
{
	lp_planner_forget_drafts(planner);
	planner->backend = plan->backend = backend;
	plan->why = why;
	return draft(planner, plan);
}

struct lp_error *lp_choose_backend(struct lp_planner *planner, struct lp_plan *plan, lp_drafter *draft)
{
	const char *obstacle = why_not_bpf(planner->options, plan);
	const char *gain = obstacle ? NULL : sure_gain_from_bpf(planner->options, plan);

	planner->bpf_obstacle = obstacle;
	if (!gain) {
		LP_TRY(redraft(planner, plan, draft, &lp_tracefs_backend, obstacle ?: "it can do all that is needed"));
		gain = obstacle ? NULL : gain_from_bpf(planner, plan);
	}
	if (!gain)
		return NULL;
	planner->bpf_refusal = lp_bpf_backend.try_site(plan->target, plan->sites.items, &(size_t){ 0 });
	if (!planner->bpf_refusal)
		LP_TRY(redraft(planner, plan, draft, &lp_bpf_backend, gain));
	if (!planner->bpf_refusal)
		return NULL;
	planner->bpf_obstacle = lp_arena_strdup(&plan->arena, planner->bpf_refusal->message);
	return redraft(planner, plan, draft, &lp_tracefs_backend, planner->bpf_obstacle);
}

static void say_where(const struct lp_plan *plan, const struct lp_planned_event *event, const char *where,
		      const char *detail)
{
	lp_notice(plan->target->notices, LP_DETAIL, "the condition of %s runs %s%s%s", event->name, where,
		  detail ? ": " : "", detail ?: "");
}

static bool compares_strings(const struct lp_term *term)
{
	return term && (term->kind == LP_TERM_STRING_EQUAL || term->kind == LP_TERM_STRING_GLOB ||
			compares_strings(term->a) || compares_strings(term->b));
}

static struct lp_error *place_in_filter(struct lp_plan *plan, struct lp_planned_event *event, bool is_demanded)
{
	LP_SCOPED(lp_text) filter = { 0 };
	LP_SCOPED(lp_error) *err = lp_condition_filter(event, &filter);

	/* A filter sees only a string of any length, which no session fetches. */
	if (err && is_demanded && !compares_strings(event->sites.items->recorded_condition))
		return lp_error_prefix(LP_TAKE(err), "the condition cannot run as a filter");
	if (!err)
		event->filter = lp_arena_strdup(&plan->arena, lp_text_string(&filter));
	say_where(plan, event, err ? "in the recorder" : "as a filter", err ? err->message : event->filter);
	return NULL;
}

struct lp_error *lp_place_condition(const struct lp_planner *planner, struct lp_plan *plan)
{
	enum lp_condition_way way = planner->options->conditions;
	const char *refusal = !plan->backend->runs_programs ? plan->why
			      : planner->condition_refusal  ? planner->condition_refusal->message
							    : NULL;

	if (!planner->options->session_group)
		return NULL;
	lp_notice(plan->target->notices, LP_DETAIL, "%s uses %s: %s", plan->name, plan->backend->name, plan->why);
	if (planner->options->limits.pointers && (planner->bpf_obstacle || lp_target_is_in_kernel(plan->target)))
		lp_notice(plan->target->notices, LP_WARNING, "--deref follows no pointer for %s: %s", plan->name,
			  planner->bpf_obstacle ?: "in the kernel, one may lead to a device's registers");
	if (has_condition(plan) && way == LP_CONDITION_IN_BPF && refusal)
		return lp_error_new(LP_UNSUPPORTED, "the condition cannot run in BPF: %s", refusal);
	LP_EACH(event, &plan->events) {
		if (!has_condition(plan) || event->is_helper)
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
