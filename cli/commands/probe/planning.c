/* From the command's specs to their targets and plans. */
#include "modes.h"

#include "internal/dwarf/index.h"

static struct lp_error *try_file(const struct probe_command *command, struct lp_target *target, const char *text)
{
	struct lp_resolve_options options = probe_resolve_options(command);
	LP_SCOPED(lp_listing) listing = { 0 };
	LP_SCOPED(lp_spec) *spec = NULL;
	LP_SCOPED(lp_sites) sites = { 0 };

	if (command->takes_ranges)
		return lp_error_subject(lp_resolve_listing(target, text, &options, &listing), text);
	LP_TRY(lp_spec_parse(text, &spec));
	return lp_error_subject(lp_resolve_point(target, &spec->point, &options, &sites), text);
}

static struct lp_error *search_process(struct probe_command *command, const struct lp_spec_request *spec,
				       struct lp_target **ret)
{
	struct lp_target_search search = { .request = spec };

	if (!command->scope) {
		command->scope_options.notices = &command->cli->notices;
		LP_TRY(lp_session_scope_add(&command->scope_options.scope, command->process));
		LP_TRY(lp_session_new(&command->scope_options, &command->scope));
	}
	search.session = command->scope;
	while (lp_search_next(&search)) /* with no text, the first file will do */
		search.failure = spec->text ? try_file(command, search.target, spec->text) : NULL;
	*ret = search.target;
	return search.failure;
}

struct lp_error *probe_open_target(struct probe_command *command, const struct lp_spec_request *spec,
				   struct lp_target **ret)
{
	struct lp_target_request request = spec->target;

	if (command->process)
		return search_process(command, spec, ret);
	if (!spec->has_target)
		request.kind = LP_TARGET_KERNEL;
	request.namespace_pid = command->namespace_pid;
	request.must_be_live = command->is_adding;
	return lp_targets_open(&command->opened, &request, ret);
}

struct lp_resolve_options probe_resolve_options(const struct probe_command *command)
{
	return (struct lp_resolve_options){ .no_inlines = !command->inlines,
					    .max_sites = command->max_probes,
					    .source_root = command->source_root };
}

void probe_expect_names(struct probe_command *command)
{
	LP_EACH(request, &command->targets.specs) {
		LP_SCOPED(lp_spec) *spec = NULL;
		struct lp_target *target = NULL;
		LP_SCOPED(lp_error) *err =
			lp_spec_parse(request->text, &spec) ?: probe_open_target(command, request, &target);

		if (!err && target->index && spec->point.function && !spec->point.function_glob)
			lp_index_expect(target->index, spec->point.function);
	}
}

struct lp_error *probe_plan(struct probe_command *command, const struct lp_spec_request *request, struct lp_plan **ret)
{
	struct lp_plan_options options = { .resolve = probe_resolve_options(command), .taken = &command->taken };
	struct lp_spec **spec = LP_PUSH(&command->planned_specs, NULL);
	struct lp_target *target;

	LP_TRY(lp_spec_parse(request->text, spec));
	LP_TRY(probe_open_target(command, request, &target));
	return lp_plan_new(target, *spec, &options, ret);
}
