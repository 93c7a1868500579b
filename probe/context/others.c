/* Finding the functions that expressions name, once for all the sites of a spec. */
#include "context.h"

struct lp_target *lp_context_loaded_file(const struct lp_context *context, size_t index)
{
	struct lp_loaded_files *files = context->options->resolve.loaded_files;
	struct lp_target *file = NULL;

	if (files && !lp_target_is_in_kernel(context->target))
		lp_error_free(files->open(files, index, &file));
	return file;
}

/* Without a binary only the kernel's list of symbols tells of the function, and nothing of its calls. */
static struct lp_error *look_in(struct lp_named_other *other, struct lp_target *target)
{
	LP_SCOPED(lp_made_calls) calls = { .has_own_frame = !target->binary };
	LP_SCOPED(lp_sites) sites = { 0 };
	const struct lp_point *point = &other->spec->point;

	LP_TRY(target->binary ? lp_resolve_made_calls(target, point, &calls)
			      : lp_target_resolve_kallsyms(target, point, &sites));
	if (!target->binary)
		LP_PUSH(&calls.names, point->function);
	LP_PUSH(&other->files, { target, calls });
	calls = (struct lp_made_calls){ 0 };
	return NULL;
}

static struct lp_error *search(const struct lp_context *context, struct lp_named_other *other)
{
	struct lp_target *file;

	LP_TRY(lp_spec_parse(other->text, &other->spec));
	if (other->spec->point.kind != LP_POINT_ENTRY || other->spec->arguments.count || other->spec->condition)
		return lp_error_new(LP_NOT_FOUND, "'%s' is not a function's name", other->text);

	LP_SCOPED(lp_error) *miss = look_in(other, context->target);

	for (size_t i = 0; (!i || !other->files.count) && (file = lp_context_loaded_file(context, i)); i++) {
		LP_SCOPED(lp_error) *err = file == context->target ? NULL : look_in(other, file);

		if (err && !i) { /* the program's has the likelier hints */
			lp_error_free(miss);
			miss = LP_TAKE(err);
		}
	}
	return other->files.count ? NULL : LP_TAKE(miss);
}

struct lp_error *lp_context_find(struct lp_context *context, const char *text, size_t column,
				 struct lp_named_other **ret)
{
	*ret = NULL;
	LP_EACH(other, &context->others)
		if (strcmp((*other)->text, text) == 0)
			*ret = *other;
	if (!*ret) {
		*ret = *LP_PUSH(&context->others, LP_NEW(struct lp_named_other));
		(*ret)->text = lp_strdup(text);
		(*ret)->number = context->others.count;
		(*ret)->failure = search(context, *ret);
	}

	const struct lp_error *failure = (*ret)->failure;
	struct lp_error *err = failure ? lp_error_at(LP_NOT_FOUND, column, "%s", failure->message) : NULL;

	return err && failure->hint ? lp_error_hint(err, "%s", failure->hint) : err;
}

bool lp_other_is_named(const struct lp_named_other *other, const char *name)
{
	return name && LP_ANY(file, &other->files, LP_ANY(own, &file->calls.names, strcmp(*own, name) == 0));
}
