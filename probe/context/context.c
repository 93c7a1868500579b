/* The surroundings of a spec's sites, as its expressions ask for them. */
#include "context.h"

static struct lp_binary *loaded_binary(const struct lp_scope *scope, size_t index)
{
	struct lp_target *file = lp_context_loaded_file(lp_context_of(scope), index);

	return file ? file->binary : NULL;
}

/* A library's function may be passed the program's types, and the other way round. */
static const struct lp_type *find_type(const struct lp_scope *scope, const char *name, bool is_tag)
{
	struct lp_context *context = lp_context_of(scope);
	const struct lp_type *type = lp_target_btf_type(context->target, name, is_tag);
	struct lp_target *file;

	if (is_tag)
		name = lp_arena_format(scope->arena, "struct %s", name);
	for (size_t i = 0; !type && (file = lp_context_loaded_file(context, i)); i++) {
		if (i == context->of_loaded_files.count)
			LP_PUSH(&context->of_loaded_files,
				lp_variables_new(file->arch, file->binary, file->index, file->code, scope->arena));

		struct lp_scope there = { .variables = context->of_loaded_files.items[i], .arena = scope->arena };

		lp_error_free(lp_scope_find_type(&there, name, 0, &type));
	}
	return type;
}

struct lp_context *lp_context_new(struct lp_target *target, const struct lp_plan_options *options)
{
	struct lp_context *context = LP_NEW(struct lp_context);

	context->surroundings =
		(struct lp_surroundings){ lp_context_is_within, lp_context_is_called_by, loaded_binary, find_type };
	context->target = target;
	context->options = options;
	return context;
}

void lp_context_free(struct lp_context *context)
{
	if (!context)
		return;
	LP_EACH(other, &context->others) {
		LP_EACH(file, &(*other)->files)
			lp_made_calls_release(&file->calls);
		LP_RELEASE(&(*other)->files);
		lp_spec_free((*other)->spec);
		lp_error_free((*other)->failure);
		free((char *)(*other)->text);
		free(*other);
	}
	LP_RELEASE(&context->others);
	LP_EACH(variables, &context->of_loaded_files)
		lp_variables_free(*variables);
	LP_RELEASE(&context->of_loaded_files);
	free(context);
}
