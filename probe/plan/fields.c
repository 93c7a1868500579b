/* From a spec's arguments to the named objects that they stand for at one site. */
#include "planner.h"

#include "internal/base/string.h"

const struct lp_expression *lp_argument_root(const struct lp_argument *argument)
{
	const struct lp_expression *root = argument->kind == LP_ARGUMENT_EXPRESSION ? argument->expression : NULL;

	while (root && root->left && root->kind != LP_EXPRESSION_SIZE)
		root = root->left;
	return root;
}

static const char *field_name(struct lp_arena *arena, const struct lp_argument *argument, size_t position)
{
	const char *name = argument->name;

	if (!name && argument->kind == LP_ARGUMENT_EXPRESSION)
		name = lp_expression_name(argument->expression);
	if (!name && strcmp(argument->text, "$comm") == 0)
		name = "comm";
	if (!name && lp_starts_with(argument->text, "$arg"))
		name = argument->text + 1;
	return name ?: lp_arena_format(arena, "arg%zu", position + 1); /* as the kernel names them */
}

static bool has_field(const struct lp_fields *fields, const char *name)
{
	return LP_ANY(field, fields, strcmp(field->name, name) == 0);
}

static bool is_named_in(const struct lp_spec *spec, const char *name)
{
	return LP_ANY(argument, &spec->arguments, argument->name && strcmp(argument->name, name) == 0);
}

static const char *unique_name(struct lp_arena *arena, const struct lp_spec *spec, const struct lp_fields *fields,
			       const char *wanted)
{
	const char *name = wanted;

	for (unsigned int number = 2; has_field(fields, name) || is_named_in(spec, name); number++)
		name = lp_arena_format(arena, "%s_%u", wanted, number);
	return name;
}

struct lp_error *lp_argument_evaluate(const struct lp_scope *scope, const struct lp_argument *argument,
				      struct lp_object *ret)
{
	const char *type = argument->type;

	if (argument->kind == LP_ARGUMENT_EXPRESSION) {
		LP_TRY(lp_scope_evaluate(scope, argument->expression, ret));
	} else {
		LP_TRY(lp_scope_evaluate_raw(scope, argument->text, argument->column, ret));
		if (!type && ret->type->kind == LP_TYPE_OPAQUE)
			type = "x64";
	}
	return type ? lp_object_cast(scope->arena, ret, type, argument->type_column) : NULL;
}

void lp_outcome_note(struct lp_argument_outcome *outcome, const struct lp_site *site, const char *reason,
		     struct lp_error *err)
{
	outcome->has_value |= !reason && !err;
	if (reason && !outcome->reason) {
		outcome->reason = reason;
		outcome->site = site;
	}
	outcome->error_count += err != NULL;
	if (!outcome->site)
		outcome->site = site;
	if (outcome->error)
		lp_error_free(err);
	else
		outcome->error = err;
}

static void add_variables(const struct lp_scope *scope, const struct lp_spec *spec, const struct lp_argument *argument,
			  struct lp_argument_outcome *outcome, struct lp_fields *fields)
{
	LP_SCOPED_FREE struct lp_variable_list variables = { 0 };
	bool is_params = argument->kind == LP_ARGUMENT_PARAMS;
	struct lp_error *err = NULL;

	if (!scope->site->scope_count && !scope->signature && scope->site->kind != LP_SITE_MARK)
		err = lp_error_at(LP_NO_DEBUG, argument->column, "%s needs debug information",
				  is_params ? "$params" : "$vars");
	lp_outcome_note(outcome, scope->site, NULL, err);

	bool wants_locals = !is_params;

	LP_EACH(other, &spec->arguments) {
		if (other->kind != LP_ARGUMENT_PARAMS && other->kind != LP_ARGUMENT_VARS)
			continue;
		if (other < argument)
			return;
		wants_locals |= other->kind == LP_ARGUMENT_VARS;
	}
	lp_scope_list(scope, wants_locals ? LP_VARIABLE_LOCAL : LP_VARIABLE_PARAMETER, &variables);
	LP_EACH(variable, &variables) {
		struct lp_object object = lp_object_referent(scope->arena, &variable->object);

		if (!LP_ANY(given, &spec->arguments,
			    strcmp(given->name ?: variable->name, variable->name) == 0 && given->text &&
				    strcmp(given->text, variable->name) == 0))
			LP_PUSH(fields, { unique_name(scope->arena, spec, fields, variable->name), object, NULL });
	}
}

static struct lp_error *add_argument(const struct lp_scope *scope, const struct lp_spec *spec, size_t position,
				     struct lp_argument_outcome *outcome, struct lp_fields *fields)
{
	const struct lp_argument *argument = &spec->arguments.items[position];
	struct lp_field field = { .name = field_name(scope->arena, argument, position), .outcome = outcome };
	struct lp_error *err = lp_argument_evaluate(scope, argument, &field.object);

	if (err && (err->cause == LP_SYNTAX || err->cause == LP_LIMIT))
		return err;
	if (err) { /* it may mean something at another site */
		field.object =
			lp_object_unavailable(scope->arena, lp_type_word(),
					      err->cause == LP_NO_DEBUG ? "no debug information" : "not in scope");
		field.outcome = NULL;
		lp_outcome_note(outcome, scope->site, NULL, err);
	}
	if (!argument->name || has_field(fields, field.name))
		field.name = unique_name(scope->arena, spec, fields, field.name);
	LP_PUSH(fields, field);
	return NULL;
}

struct lp_error *lp_fields_at(const struct lp_scope *scope, const struct lp_spec *spec,
			      struct lp_argument_outcome *outcomes, struct lp_fields *fields)
{
	for (size_t i = 0; i < spec->arguments.count; i++) {
		const struct lp_argument *argument = &spec->arguments.items[i];

		if (argument->kind == LP_ARGUMENT_PARAMS || argument->kind == LP_ARGUMENT_VARS)
			add_variables(scope, spec, argument, &outcomes[i], fields);
		else
			LP_TRY(add_argument(scope, spec, i, &outcomes[i], fields));
	}
	return NULL;
}
