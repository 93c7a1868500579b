/* The fields of the probes that `steps` places. */
#include "planner.h"

enum { LARGEST_POINTEE = 128 };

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

void lp_amend_step_fields(const struct lp_planner *planner, const struct lp_scope *scope, const struct lp_spec *spec,
			  struct lp_fields *fields)
{

	if (spec->steps.part == LP_STEPS_END)
		add_result(scope, fields);
	else if (spec->steps.part == LP_STEPS_LINES && scope->site->kind == LP_SITE_ENTRY)
		fields->count = 0; /* a callee's first line shows its parameters */
	else
		amend_variables(planner, scope, spec, fields);
}
