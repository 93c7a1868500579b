/* Making a session, and what it owns. */
#include "state.h"

#include "internal/base/system.h"
#include "internal/tracefs/features.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

static struct lp_error *add_process(struct lp_session *session, int pid)
{
	int leader = lp_thread_leader(pid);

	if (!leader)
		return lp_error_new(LP_NOT_FOUND, "there is no process %d", pid);
	if (leader == getpid())
		return lp_error_new(LP_REFUSED, "a session cannot trace its own process");
	if (!LP_CONTAINS(&session->pids, leader))
		LP_PUSH(&session->pids, leader);
	return NULL;
}

/* With fewer, the libraries that we call would fail in ways that hide the cause. */
static struct lp_error *check_descriptor_limit(const struct lp_session_scope *scope)
{
	enum { FEWEST_DESCRIPTORS = 32 };

	if (!scope->command) /* which has to keep the limit that it was given */
		lp_allow_many_open_files();
	if (getdtablesize() >= FEWEST_DESCRIPTORS)
		return NULL;
	return lp_error_system(EMFILE, "a session needs at least %d descriptors, and may have %d", FEWEST_DESCRIPTORS,
			       getdtablesize());
}

struct lp_error *lp_session_new(const struct lp_session_options *options, struct lp_session **ret)
{
	LP_SCOPED(lp_session) *session = LP_NEW(struct lp_session);

	session->loaded_files.open = lp_session_open_loaded;
	session->options = *options;
	session->capture_fd = -1;
	session->summary.observed = 1;
	session->stop_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (session->stop_fd < 0)
		return lp_error_system(errno, "cannot start a session");
	LP_TRY(check_descriptor_limit(&options->scope));
	LP_TRY(lp_cpus_choose(options->scope.cpus, &session->cpus));
	if (options->scope.pids.count || options->scope.system_wide)
		LP_TRY(lp_proc_check());
	LP_EACH(pid, &options->scope.pids)
		LP_TRY(add_process(session, *pid));
	session->files = (struct lp_scope_files){ .command = options->scope.command,
						  .pids = &session->pids,
						  .with_children = !options->scope.no_children };
	session->plan_options = (struct lp_plan_options){
		.resolve = options->resolve,
		.session_group = lp_group_name(&session->arena),
		.taken = &session->taken_names,
		.limits = options->limits,
		.may_use_bpf = !options->no_bpf && lp_kernel_has(LP_KERNEL_BPF),
		.conditions = options->conditions,
		.with_stacks = options->stacks != LP_STACKS_NONE,
	};
	*ret = LP_TAKE(session);
	return NULL;
}

void lp_session_free(struct lp_session *session)
{
	if (!session)
		return;
	LP_EACH(plan, &session->plans)
		lp_plan_free(*plan);
	LP_EACH(spec, &session->specs)
		lp_spec_free(*spec);
	LP_EACH(installation, &session->installations) {
		LP_RELEASE(&(*installation)->events);
		LP_RELEASE(&(*installation)->triggers);
		lp_arena_release(&(*installation)->arena);
		free(*installation);
	}
	LP_RELEASE(&session->installations);
	LP_RELEASE(&session->triggers);
	LP_RELEASE(&session->plans);
	LP_RELEASE(&session->specs);
	LP_RELEASE(&session->events);
	LP_RELEASE(&session->summary.probes);
	LP_RELEASE(&session->cpus);
	LP_RELEASE(&session->pids);
	lp_catalog_release(&session->lasting_catalog);
	lp_capture_header_release(&session->header);
	lp_targets_release(&session->targets);
	lp_scope_files_release(&session->files);
	lp_map_release(&session->taken_names);
	free(session->summary.changed_file);
	lp_error_free(session->write_failure);
	lp_tracefs_free(session->tracefs);
	lp_close_if_open(session->stop_fd);
	lp_arena_release(&session->arena);
	free(session);
}

struct lp_error *lp_session_need_tracefs(struct lp_session *session)
{
	return session->tracefs ? NULL : lp_tracefs_open(&session->tracefs);
}

size_t lp_session_add_summary(struct lp_session *session, const char *name)
{
	LP_PUSH(&session->summary.probes, { .name = lp_arena_strdup(&session->arena, name) });
	return session->summary.probes.count - 1;
}

const struct lp_plan_options *lp_session_plan_options(struct lp_session *session)
{
	return &session->plan_options;
}

void lp_session_add_plan(struct lp_session *session, struct lp_plan *plan)
{
	size_t probe_index = lp_session_add_summary(session, plan->name);

	LP_PUSH(&session->plans, plan);
	LP_EACH(planned, &plan->events) {
		struct lp_session_event event = {
			.name = lp_arena_format(&session->arena, "%s:%s", planned->group, planned->name),
			.traced = { planned->group, planned->name },
			.attr = { .type = PERF_TYPE_TRACEPOINT,
				  .exclude_kernel = plan->target->kind == LP_TARGET_FILE },
			.probe_index = probe_index,
			.is_helper = planned->is_helper,
			.is_of_probe = true,
			.probe = plan->catalog.probes.count ? plan->catalog.probes.items[0] : NULL,
			.plan = plan,
			.planned = planned,
		};

		LP_PUSH(&session->events, event);
	}
}

void lp_session_add_section(struct lp_session *session, const char *name, struct lp_bytes bytes)
{
	struct lp_arena *arena = &session->header.arena;

	LP_PUSH(&session->header.sections,
		{ lp_arena_strdup(arena, name), { lp_arena_copy(arena, bytes.data, bytes.size), bytes.size } });
}

void lp_session_stop(struct lp_session *session)
{
	eventfd_write(session->stop_fd, 1);
}

void lp_session_suspend(struct lp_session *session)
{
	session->is_to_suspend = true;
}

const struct lp_summary *lp_session_summary(const struct lp_session *session)
{
	return &session->summary;
}
