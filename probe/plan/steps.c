/* The fields and the gate of the probes that `steps` places. */
#include "steps.h"

#include "internal/probe/coroutines.h"
#include "internal/probe/steps.h"

enum { LARGEST_POINTEE = 128, ABOVE_ADDRESSES = 56 };

/* Until its declaration has run, a variable in memory holds whatever an earlier call left there. */
static bool is_declared(const struct lp_site *site, struct lp_variable *variable)
{
	int line;

	return variable->kind != LP_VARIABLE_LOCAL || !variable->die.addr ||
	       dwarf_decl_line(&variable->die, &line) != 0 || (unsigned int)line < site->frames.items[0].line ||
	       !variable->object.piece_count || variable->object.pieces[0].kind != LP_PIECE_MEMORY;
}

static bool points_to_small_struct(const struct lp_type *type)
{
	uint64_t size = type->kind == LP_TYPE_POINTER && type->target->kind == LP_TYPE_STRUCT && !type->is_user
				? lp_type_size(type->target)
				: 0;

	return size && size <= LARGEST_POINTEE;
}

/* The variable that a field is, or that its argument starts from. */
static const char *variable_of(const struct lp_spec *spec, const struct lp_argument_outcome *outcomes,
			       const struct lp_field *field)
{
	const struct lp_expression *root =
		field->outcome ? lp_argument_root(&spec->arguments.items[field->outcome - outcomes]) : NULL;

	return !field->outcome ? field->name : root && root->kind == LP_EXPRESSION_NAME ? root->name : "";
}

static void amend_variables(const struct lp_planner *planner, const struct lp_scope *scope, const struct lp_spec *spec,
			    struct lp_fields *fields)
{
	LP_SCOPED_FREE struct lp_variable_list variables = { 0 };

	lp_scope_list(scope, LP_VARIABLE_LOCAL, &variables);
	for (size_t i = 0, count = fields->count; i < count; i++) {
		LP_EACH(variable, &variables) {
			struct lp_field *field = &fields->items[i];

			if (strcmp(variable->name, variable_of(spec, planner->outcomes, field)) != 0)
				continue;
			if (!is_declared(scope->site, variable))
				field->object =
					lp_object_unavailable(scope->arena, field->object.type, "not declared yet");
			else if (variable->kind == LP_VARIABLE_PARAMETER && strcmp(field->name, variable->name) == 0 &&
				 points_to_small_struct(field->object.type))
				LP_PUSH(fields, { lp_arena_format(scope->arena, "*%s", field->name),
						  lp_object_pointee(scope->arena, &field->object), NULL });
		}
	}
}

static void add_result(const struct lp_scope *scope, struct lp_fields *fields)
{
	struct lp_field field = { .name = "retval" };
	LP_SCOPED(lp_error) *returns_nothing =
		lp_scope_evaluate(scope, &(struct lp_expression){ .kind = LP_EXPRESSION_RETVAL }, &field.object);

	if (!returns_nothing)
		LP_PUSH(fields, field);
}

struct lp_error *lp_amend_step_fields(const struct lp_planner *planner, const struct lp_scope *scope,
				      const struct lp_spec *spec, struct lp_fields *fields)
{
	const struct lp_term *verdict;

	if (spec->steps.part == LP_STEPS_END)
		add_result(scope, fields);
	else if (spec->steps.part == LP_STEPS_LINES && scope->site->kind == LP_SITE_ENTRY)
		fields->count = 0; /* a callee's first line shows its parameters */
	else
		amend_variables(planner, scope, spec, fields);
	if (!spec->steps.verdict)
		return NULL;
	LP_TRY(lp_scope_evaluate_condition(scope, spec->steps.verdict, &verdict));
	LP_PUSH(fields, { LP_VERDICT_FIELD,
			  lp_object_of_word(scope->arena, lp_type_bool(),
					    lp_term_with(scope->arena, LP_TERM_NOT_EQUAL, verdict, 0)),
			  NULL });
	return NULL;
}

/* A helper that fires ahead of the entry cannot know yet whether its call is wanted. */
static bool precedes_entry(const struct lp_site *helper, const struct lp_plan *entry)
{
	LP_EACH(site, &entry->sites)
		if (helper->kind == LP_SITE_ENTRY && site->function_entry == helper->function_entry &&
		    site->link_address != helper->link_address)
			return true;
	return false;
}

static bool can_compute(const struct lp_planner *planner, const struct lp_site *site, const struct lp_term *term)
{
	return !term ||
	       (!term->needs_entry && !lp_term_reads_vectors(term) && lp_planner_can_compute(planner, site, term));
}

/* False if the kernel could not work it out. An inlined call shares the frame of another, which it must not end. */
static bool make_gate(struct lp_planner *planner, const struct lp_site *site, const struct lp_expression *verdict,
		      struct lp_gate *gate)
{
	struct lp_scope scope = lp_planner_scope(planner, site);
	LP_SCOPED(lp_error) *err = verdict ? lp_scope_evaluate_condition(&scope, verdict, &gate->wanted) : NULL;

	gate->goroutine = lp_scope_goroutine(&scope);
	gate->frame = gate->role == LP_GATE_CHECKS ? NULL : lp_scope_frame(&scope);
	if (gate->role == LP_GATE_OPENS && site->frames.count > 1)
		gate->frame = lp_term_with(scope.arena, LP_TERM_ADD, gate->frame,
					   (site->frames.count - 1) << ABOVE_ADDRESSES);
	return !err && can_compute(planner, site, gate->frame) && can_compute(planner, site, gate->wanted);
}

/* Whether each hit is sure to be what its plan is for. A spurious one could close the gate in the middle of a call. */
static bool is_plain(const struct lp_plan *plan, enum lp_gate_role role)
{
	LP_EACH(event, &plan->events)
		LP_EACH(planned, &event->sites)
			if (event->is_helper || planned->site->landings.count ||
			    (planned->condition && role != LP_GATE_OPENS))
				return false;
	return !plan->spec->ends_span || !lp_is_coroutine(plan->target, &plan->spec->point);
}

static bool gate_plan(struct lp_plan *plan, enum lp_gate_role role, const struct lp_plan *entry,
		      const struct lp_plan_options *options)
{
	LP_SCOPED(lp_planner) planner = lp_planner_start(plan->target, options, &plan->arena);
	const struct lp_expression *verdict = entry->spec->steps.verdict ?: entry->spec->condition;

	planner.backend = plan->backend;
	if (!plan->backend->runs_programs || (role != LP_GATE_CHECKS && !is_plain(plan, role)))
		return false;
	LP_EACH(event, &plan->events) {
		LP_EACH(planned, &event->sites) {
			if (event->is_helper && precedes_entry(planned->site, entry))
				continue;
			planned->gate = (struct lp_gate){ role, .family = (uintptr_t)entry };
			if (!make_gate(&planner, planned->site, role == LP_GATE_OPENS ? verdict : NULL, &planned->gate))
				return false;
		}
	}
	return true;
}

static bool gate_end(struct lp_plan *end, const struct lp_plan *entry, const struct lp_plan_options *options)
{
	return gate_plan(end, LP_GATE_CLOSES, entry, options) ||
	       (entry->spec->steps.part && gate_plan(end, LP_GATE_CHECKS, entry, options));
}

void lp_gate_calls(struct lp_plan *entry, struct lp_plan *lines, struct lp_plan *end,
		   const struct lp_plan_options *options)
{
	struct lp_plan *const plans[] = { entry, lines, end };

	if (gate_plan(entry, LP_GATE_OPENS, entry, options) &&
	    (!lines || gate_plan(lines, LP_GATE_CHECKS, entry, options)) && (!end || gate_end(end, entry, options)))
		return;
	for (size_t i = 0; i < LP_COUNT(plans); i++)
		if (plans[i])
			LP_EACH(event, &plans[i]->events)
				LP_EACH(planned, &event->sites)
					planned->gate = (struct lp_gate){ 0 };
	lp_notice(entry->target->notices, LP_DETAIL, "the kernel cannot follow the calls of %s, so the reader chooses",
		  entry->name);
}
