/* Fitting one site's fields and condition into what an event can hold. */
#include "lower.h"

/* Tried in turn until everything fits. */
static const struct lp_detail details[] = {
	{ .elements = 256, .numbers = 2048, .string_bytes = 512, .inner_strings = true },
	{ .elements = 64, .numbers = 512, .string_bytes = 128, .inner_strings = true },
	{ .elements = 16, .numbers = 256, .string_bytes = 32, .inner_strings = true },
	{ .elements = 16, .numbers = 256, .string_bytes = 64, .inner_strings = false },
	{ .elements = 4, .numbers = 32, .string_bytes = 32, .inner_strings = false },
};

static void lower_field(struct lp_lowering *lowering, struct lp_recipe *recipe)
{
	size_t fetch_count = lowering->draft->fetches.count;

	lowering->field = recipe->name;
	if (!lp_recipe_unavailable(recipe))
		lp_lower_field(lowering, recipe);

	const char *reason = lp_recipe_unavailable(recipe);

	if (!reason)
		return;
	lowering->draft->fetches.count = fetch_count;
	*recipe = (struct lp_recipe){ .kind = LP_VALUE_UNSIGNED,
				      .name = recipe->name,
				      .term = lp_term_unknown(lowering->arena, reason) };
}

static struct lp_recipe recipe_of(struct lp_lowering *lowering, const struct lp_object *object)
{
	struct lp_planner *planner = lowering->planner;
	struct lp_detail detail = *lowering->detail;

	detail.limits = planner->options->limits;
	detail.walking = planner->backend->runs_programs ? LP_FOR_WALKS : LP_WITHOUT_WALKS;
	if (lp_target_is_in_kernel(planner->target)) /* there a pointer may lead to a device's registers */
		detail.limits.pointers = 0;

	struct lp_recipe recipe = lp_recipe_of(lowering->arena, object, &detail);

	if (detail.walking == LP_FOR_WALKS)
		lp_recipe_add_walks(lowering->arena, &recipe, object, detail.limits);
	else if (lp_recipe_wants_walk(&recipe))
		planner->shortfall = "tracefs cannot walk a container";
	return recipe;
}

/* Numbers go first, so that a large struct leaves out its own end rather than another field. */
static void lower_fields(struct lp_lowering *lowering, const struct lp_fields *fields)
{
	struct lp_recipe *recipes = LP_ARENA_ARRAY(lowering->arena, struct lp_recipe, fields->count);

	for (size_t i = 0; i < fields->count; i++) {
		recipes[i] = recipe_of(lowering, &fields->items[i].object);
		recipes[i].name = fields->items[i].name;
	}
	for (int pass = 0; pass < 2; pass++) {
		for (size_t i = 0; i < fields->count; i++)
			if ((recipes[i].count > 0) == pass)
				lower_field(lowering, &recipes[i]);
	}
	lowering->draft->recipes.fields.items = recipes;
	lowering->draft->recipes.fields.count = fields->count;
}

/* For the recorder, over fetches. */
static void lower_condition(struct lp_lowering *lowering, const struct lp_term *condition)
{
	lowering->field = "if";
	lowering->wants_bpf = false;
	lowering->may_use_reserve = true;
	if (lowering->planner->backend->runs_programs)
		condition = lp_carry_term(lowering, condition);
	condition = lp_lower_term(lowering, condition);
	lowering->draft->recipes.condition =
		lowering->wants_bpf ? lp_term_unknown(lowering->arena, LP_NEEDS_BPF) : condition;
}

void lp_draft_fetch_task(struct lp_planner *planner, struct lp_draft *draft)
{
	struct lp_scope scope = lp_planner_scope(planner, draft->site);
	struct lp_lowering lowering = { planner, planner->arena, draft, "goroutine", details, .may_use_reserve = true };

	if (!draft->recipes.goroutine)
		draft->recipes.goroutine = lp_lower_term(&lowering, lp_scope_goroutine(&scope));
}

void lp_draft_fetch_frame(struct lp_planner *planner, struct lp_draft *draft)
{
	struct lp_scope scope = lp_planner_scope(planner, draft->site);
	struct lp_lowering lowering = { planner, planner->arena, draft, "frame", details, .may_use_reserve = true };

	if (!draft->recipes.frame)
		draft->recipes.frame = lp_lower_term(&lowering, lp_scope_frame(&scope));
	lp_draft_fetch_task(planner, draft);
	draft->recipes.pairs_across_threads = draft->recipes.goroutine;
}

/* The kernel walks its stack by frame pointers, and so skips a caller that only the link register knows. */
static void fetch_unsaved_return(struct lp_planner *planner, struct lp_draft *draft)
{
	struct lp_scope scope = lp_planner_scope(planner, draft->site);
	struct lp_lowering lowering = { planner,	  planner->arena, draft,
					"unsaved_return", details,	  .may_use_reserve = true };

	draft->recipes.unsaved_return = lp_lower_term(&lowering, lp_scope_unsaved_return(&scope));
}

static void pair_with_helper(struct lp_planner *planner, struct lp_draft *draft)
{
	lp_draft_fetch_frame(planner, draft->helper);
	draft->helper->is_needed = true;
	draft->recipes.pair = draft->helper->recipes.pair;
	lp_draft_fetch_frame(planner, draft);
}

static bool fits(struct lp_planner *planner, struct lp_draft *draft, const struct lp_fields *fields,
		 const struct lp_term *condition, const struct lp_detail *detail)
{
	struct lp_lowering lowering = { planner, planner->arena, draft, .detail = detail };

	draft->fetches.count = 0;
	if (draft->helper && !draft->helper->is_needed)
		draft->helper->fetches.count = 0;
	lower_fields(&lowering, fields);
	if (condition && !draft->condition)
		lower_condition(&lowering, condition);
	LP_RELEASE(&lowering.windows);
	return !lowering.is_full;
}

void lp_draft_fill(struct lp_planner *planner, struct lp_draft *draft, const struct lp_fields *fields,
		   const struct lp_term *condition)
{
	bool is_for_program = condition && planner->backend->runs_programs &&
			      planner->options->conditions != LP_CONDITION_IN_RECORDER;
	LP_SCOPED(lp_error) *refusal =
		is_for_program ? planner->backend->try_condition(planner->target, draft->site, condition) : NULL;

	if (is_for_program && !refusal)
		draft->condition = condition;
	for (size_t level = 0; level < LP_COUNT(details); level++)
		if (fits(planner, draft, fields, condition, &details[level]))
			break;
	if (refusal) {
		planner->condition_refusal = lp_arena_strdup(planner->arena, refusal->message);
		draft->condition =
			lp_screen_of(&(struct lp_lowering){ planner, planner->arena, .draft = draft }, condition);
	}
	if (draft->helper)
		pair_with_helper(planner, draft);
	/* Any later session may ask a lasting probe for stacks. */
	if ((planner->options->with_stacks || !planner->options->session_group) &&
	    lp_target_is_in_kernel(planner->target))
		fetch_unsaved_return(planner, draft);
}

const char *lp_planner_why_unavailable(struct lp_planner *planner, const struct lp_site *site,
				       const struct lp_object *object)
{
	struct lp_draft draft = { .site = site, .room = SIZE_MAX };
	struct lp_lowering lowering = { planner, planner->arena, &draft, "",
					.detail = &details[LP_COUNT(details) - 1] };
	struct lp_object value = lp_object_referent(planner->arena, object);
	struct lp_recipe recipe = lp_recipe_of(planner->arena, &value, lowering.detail);

	lp_lower_field(&lowering, &recipe);
	if (draft.helper)
		draft.helper->fetches.count = 0;
	LP_RELEASE(&lowering.windows);
	LP_RELEASE(&draft.fetches);
	return lp_recipe_unavailable(&recipe);
}
