/* From the command's specs to their targets and plans. */
#include "modes.h"

#include "internal/dwarf/index.h"

struct lp_error *probe_open_target(struct probe_command *command, const struct lp_spec_request *spec,
				   struct lp_target **ret)
{
	struct lp_target_request request = spec->target;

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

struct lp_error *probe_plan(struct probe_command *command, const struct lp_spec_request *request, struct lp_map *taken,
			    struct probe_planned *planned)
{
	struct lp_plan_options options = { .resolve = probe_resolve_options(command), .taken = taken };
	struct lp_target *target;

	LP_TRY(lp_spec_parse(request->text, &planned->spec));
	LP_TRY(probe_open_target(command, request, &target));
	return lp_plan_new(target, planned->spec, &options, &planned->plan);
}

void probe_planned_release(struct probe_planned *planned)
{
	if (planned->plan)
		lp_plan_free(planned->plan);
	lp_spec_free(planned->spec);
}
