/* Planning one spec. */
#include "../context/context.h"
#include "planner.h"

#include "internal/probe/coroutines.h"
#include "internal/probe/steps.h"

static bool may_name_parameters(const struct lp_spec *spec)
{
	LP_EACH(argument, &spec->arguments) {
		const struct lp_expression *expression = argument->expression;

		if (argument->kind == LP_ARGUMENT_RAW ? strstr(argument->text, "$arg") != NULL
						      : !expression || expression->kind != LP_EXPRESSION_RETVAL)
			return true;
	}
	return spec->condition || spec->choosing_entry || spec->steps.verdict;
}

/* At a site where the condition means nothing, it is undecided. */
static struct lp_error *compile_condition(struct lp_scope scope, const struct lp_spec *spec,
					  const struct lp_fields *fields, struct lp_argument_outcome *outcome,
					  const struct lp_term **ret)
{
	LP_SCOPED_FREE struct lp_variable_list arguments = { 0 };

	LP_EACH(field, fields)
		if (field->outcome)
			LP_PUSH(&arguments, { .name = field->name, .object = field->object });
	scope.arguments = &arguments;

	struct lp_error *err = lp_scope_evaluate_condition(&scope, spec->condition, ret);

	if (!err || err->cause == LP_SYNTAX)
		return err;
	lp_outcome_note(outcome, scope.site, NULL, err);
	*ret = lp_term_unknown(scope.arena, "not in scope");
	return NULL;
}

static struct lp_error *add_coroutine(const struct lp_planner *planner, const struct lp_scope *scope,
				      const struct lp_spec *spec, struct lp_fields *fields,
				      const struct lp_term **condition)
{
	struct lp_arena *arena = scope->arena;
	struct lp_coroutine_terms terms;

	LP_TRY(lp_coroutine_at(planner->target, scope, spec->point.kind == LP_POINT_RETURN, &terms));
	LP_PUSH(fields, { LP_COROUTINE_FIELD,
			  lp_object_of_word(arena, lp_type_pointer_to(arena, lp_type_void()), terms.address), NULL });
	if (terms.condition)
		*condition =
			*condition ? lp_term_binary(arena, LP_TERM_AND, terms.condition, *condition) : terms.condition;
	return NULL;
}

static struct lp_object truth_of(struct lp_arena *arena, const struct lp_term *condition)
{
	return lp_object_of_word(arena, lp_type_bool(), lp_term_with(arena, LP_TERM_NOT_EQUAL, condition, 0));
}

/*
 * A chosen call may be left by an exception, and the next one in its frame be rejected. That one's return must not pass
 * for the first one's. There is no such doubt where the return probe is safe.
 */
static void add_whether_chosen(struct lp_planner *planner, const struct lp_scope *scope, const struct lp_spec *spec,
			       struct lp_fields *fields)
{
	if (!scope->entry || scope->entry->link_address == scope->site->link_address ||
	    scope->site->kind == LP_SITE_RETURN || planner->is_of_coroutine)
		return;
	size_t count = spec->choosing_entry->arguments.count;
	LP_SCOPED_FREE struct lp_argument_outcome *outcomes = lp_alloc(count + 1, sizeof(*outcomes));
	LP_SCOPED_FREE struct lp_fields named = { 0 };
	struct lp_scope on_entry = lp_planner_scope(planner, scope->entry);
	const struct lp_term *held = NULL;
	LP_SCOPED(lp_error) *err =
		lp_fields_at(&on_entry, spec->choosing_entry, outcomes, &named)
			?: compile_condition(on_entry, spec->choosing_entry, &named, &outcomes[count], &held);

	for (size_t i = 0; i <= count; i++)
		lp_error_free(outcomes[i].error);
	if (err)
		return;
	struct lp_object chosen = truth_of(scope->arena, held);

	LP_PUSH(fields, { LP_CHOSEN_FIELD, lp_object_on_entry(scope->arena, &chosen), NULL });
}

static struct lp_error *draft_site(struct lp_planner *planner, const struct lp_spec *spec, const struct lp_site *site)
{
	LP_SCOPED_FREE struct lp_fields fields = { 0 };
	struct lp_scope scope = lp_planner_scope(planner, site);
	struct lp_argument_outcome *of_condition = &planner->outcomes[spec->arguments.count];
	const struct lp_term *condition = NULL;
	struct lp_draft *draft;
	size_t failures = of_condition->error_count;

	LP_TRY(lp_planner_add_draft(planner, site, &draft));
	LP_TRY(lp_fields_at(&scope, spec, planner->outcomes, &fields));
	if (spec->steps.part)
		lp_amend_step_fields(planner, &scope, spec, &fields);
	if (spec->condition)
		LP_TRY(compile_condition(scope, spec, &fields, of_condition, &condition));
	draft->verdict = condition;
	if (spec->steps.verdict) {
		LP_TRY(lp_scope_evaluate_condition(&scope, spec->steps.verdict, &draft->verdict));
		LP_PUSH(&fields, { LP_VERDICT_FIELD, truth_of(scope.arena, draft->verdict), NULL });
	}
	if (planner->is_of_coroutine)
		LP_TRY(add_coroutine(planner, &scope, spec, &fields, &condition));
	if (planner->tells_chosen)
		add_whether_chosen(planner, &scope, spec, &fields);
	lp_draft_fill(planner, draft, &fields, lp_unless_landing(&scope, planner->target->arch, condition));
	lp_draft_fetch_task(planner, draft);
	if (spec->tells_calls)
		lp_draft_fetch_frame(planner, draft);
	for (size_t i = 0; i < fields.count; i++)
		if (fields.items[i].outcome)
			lp_outcome_note(fields.items[i].outcome, site,
					lp_recipe_unavailable(&draft->recipes.fields.items[i]), NULL);
	if (spec->condition && of_condition->error_count == failures)
		lp_outcome_note(
			of_condition, site,
			lp_recipe_unavailable(&(struct lp_recipe){ .term = draft->recipes.condition ?: condition }),
			NULL);
	return NULL;
}

static struct lp_error *draft_sites(struct lp_planner *planner, struct lp_plan *plan)
{
	LP_EACH(site, &plan->sites)
		LP_TRY(draft_site(planner, plan->spec, site));
	return NULL;
}

static struct lp_error *check_condition(const struct lp_planner *planner, const struct lp_plan *plan,
					struct lp_argument_outcome *outcome)
{
	const struct lp_expression *condition = plan->spec->condition;

	if (!condition)
		return NULL;
	if (!outcome->has_value && !outcome->reason)
		return LP_TAKE(outcome->error);
	if (outcome->reason && strcmp(outcome->reason, LP_NEEDS_BPF) == 0)
		return lp_hint_bpf_obstacle(
			planner, lp_error_new(LP_UNSUPPORTED, "the condition reads what only BPF can fetch"));
	if (!outcome->has_value)
		return lp_error_hint(lp_error_at(LP_UNAVAILABLE, condition->column,
						 "the condition needs a value that is unavailable here: %s",
						 outcome->reason),
				     "`lineprobe probe -V` shows the lines where each variable is live");
	if (outcome->reason || outcome->error)
		lp_notice(plan->target->notices, LP_WARNING,
			  "'%s': at some sites the condition cannot be evaluated (%s), so their hits are left out",
			  plan->spec->text, outcome->reason ?: outcome->error->message);
	return NULL;
}

/* The unwinder reads the real return address from a hit at the very place of the return probe. */
static struct lp_error *add_stack_helpers(struct lp_planner *planner)
{
	for (size_t i = 0, count = planner->drafts.count; i < count; i++) {
		const struct lp_draft *draft = planner->drafts.items[i];
		struct lp_draft *helper;

		if (draft->site->kind != LP_SITE_RETURN ||
		    (draft->helper && draft->helper->site->link_address == draft->site->link_address))
			continue;

		struct lp_site *entry = lp_arena_copy(planner->arena, draft->site, sizeof(*entry));

		entry->kind = LP_SITE_ENTRY;
		LP_TRY(lp_planner_add_draft(planner, entry, &helper));
		helper->is_helper = helper->is_needed = true;
	}
	return NULL;
}

static struct lp_error *draft_all(struct lp_planner *planner, struct lp_plan *plan)
{
	const struct lp_spec *spec = plan->spec;

	LP_TRY(lp_choose_backend(planner, plan, draft_sites));
	for (size_t i = 0; i < spec->arguments.count; i++)
		LP_TRY(lp_explain_argument(planner, &spec->arguments.items[i], &planner->outcomes[i]));
	LP_TRY(check_condition(planner, plan, &planner->outcomes[spec->arguments.count]));
	LP_TRY(lp_planner_add_guards(planner));
	if (planner->options->with_stacks && plan->target->kind == LP_TARGET_FILE)
		LP_TRY(add_stack_helpers(planner));
	return lp_planner_add_watches(planner);
}

static struct lp_error *fill_plan(struct lp_plan *plan, const struct lp_plan_options *options)
{
	const struct lp_spec *spec = plan->spec;
	struct lp_resolve_options resolve = options->resolve;

	resolve.reads_nothing = !spec->arguments.count && !spec->condition && !spec->tells_calls;
	bool is_of_coroutine = spec->ends_span && lp_is_coroutine(plan->target, &spec->point);

	if (spec->steps.part == LP_STEPS_LINES)
		LP_TRY(lp_resolve_steps(plan->target, &spec->point, spec->steps.depth, &resolve, &plan->sites));
	else
		LP_TRY((is_of_coroutine ? lp_resolve_coroutine : lp_resolve_point)(plan->target, &spec->point, &resolve,
										   &plan->sites));

	LP_SCOPED(lp_planner) planner = lp_planner_start(plan->target, options, &plan->arena);

	planner.is_of_coroutine = is_of_coroutine;
	planner.outcome_count = spec->arguments.count + 1;
	planner.outcomes = LP_ARENA_ARRAY(&plan->arena, struct lp_argument_outcome, planner.outcome_count);
	if (spec->point.kind == LP_POINT_RETURN && may_name_parameters(spec))
		lp_planner_find_entries(&planner, &spec->point);
	planner.tells_chosen = spec->choosing_entry && !options->gate_role;
	LP_TRY(draft_all(&planner, plan));
	plan->is_gated = lp_planner_add_gate(&planner, plan);
	if (spec->choosing_entry && !planner.tells_chosen &&
	    !plan->is_gated) { /* a return needs the one or the other */
		planner.tells_chosen = true;
		LP_TRY(draft_all(&planner, plan));
	}
	lp_plan_make_events(&planner, plan);
	return lp_place_condition(&planner, plan);
}

struct lp_error *lp_plan_new(struct lp_target *target, const struct lp_spec *spec,
			     const struct lp_plan_options *options, struct lp_plan **ret)
{
	LP_SCOPED(lp_plan) *plan = LP_NEW(struct lp_plan);

	plan->spec = spec;
	plan->target = target;
	LP_TRY(lp_error_subject(fill_plan(plan, options), spec->text));
	*ret = LP_TAKE(plan);
	return NULL;
}

void lp_plan_free(struct lp_plan *plan)
{
	if (!plan)
		return;
	LP_EACH(event, &plan->events) {
		LP_EACH(site, &event->sites) {
			LP_RELEASE(&site->unavailable);
			LP_RELEASE(&site->reasons);
		}
		LP_RELEASE(&event->sites);
		LP_RELEASE(&event->argument_names);
	}
	LP_RELEASE(&plan->events);
	LP_RELEASE(&plan->gaps);
	lp_map_release(&plan->counted);
	lp_catalog_release(&plan->catalog);
	lp_sites_release(&plan->sites);
	lp_arena_release(&plan->arena);
	free(plan);
}
