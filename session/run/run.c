/* The run itself: set up, record until the scope ends, take everything down. */
#include "../stream/stream.h"
#include "../stream/summary.h"
#include "anchors.h"
#include "attach.h"
#include "attributes.h"
#include "group.h"
#include "guardian.h"
#include "skips.h"
#include "workload.h"

#include "internal/base/system.h"
#include "internal/probe/install.h"

#include <errno.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
	ROUND_MS = 40,	/* the longest that a record waits in a ring */
	GRACE_MS = 250, /* for a command that got the same Ctrl-C as we did to end by itself */
	NS_PER_MS = 1000000,
};

/* What the loop waits on; the exits of the processes that it follows come after these. */
enum { WAIT_STOP, WAIT_RINGS, WAIT_ANCHORS, WAIT_FIRST_EXIT };

struct run {
	struct lp_session *session;
	struct lp_sink *sink;
	struct lp_guardian guardian;
	struct lp_workload workload;
	struct lp_recorder *recorder;
	struct lp_anchors *anchors;
	struct lp_stream stream;
	LP_VECTOR(struct pollfd) waits;
	bool may_hurry, has_hurried;
	uint64_t deadline;
	bool has_installed;
};

static bool is_stopped(const struct lp_session *session)
{
	return poll(&(struct pollfd){ .fd = session->stop_fd, .events = POLLIN }, 1, 0) > 0;
}

static struct lp_error *install_plans(struct run *run)
{
	struct lp_session *session = run->session;

	if (!session->plans.count)
		return NULL;
	lp_groups_remove_orphans(session->tracefs);
	run->has_installed = true;
	LP_EACH(plan, &session->plans)
		LP_TRY(lp_plan_install(session->tracefs, *plan, LP_FOR_SESSION));
	return NULL;
}

static struct lp_error *read_formats(struct lp_session *session)
{
	LP_EACH(event, &session->events) {
		LP_SCOPED(lp_text) format = { 0 };
		uint64_t id;

		if (!event->traced.name)
			continue;
		LP_TRY(lp_tracefs_format(session->tracefs, event->traced, &id, &format));
		event->attr.config = id;
		event->format = lp_arena_strdup(&session->arena, lp_text_string(&format));
	}
	return NULL;
}

static struct lp_error *add_event(struct run *run, struct lp_session_event *event)
{
	struct lp_session *session = run->session;
	struct lp_recorded_event wanted = { lp_event_attributes(session, event), event->name, .filter = event->filter };

	if (event->planned)
		return lp_in_kernel_add_event(session, run->recorder, event, wanted);
	event->recorded = lp_recorder_add_event(run->recorder, &wanted);
	return NULL;
}

/*
 * Probes on one instruction fire newest first. That is every pair of lines that share an address, and the entry and
 * exit of a function of one instruction. So that they fire in the order of their specs, and returns last, open them
 * backwards.
 */
static struct lp_error *add_events_backwards(struct run *run, bool returns)
{
	struct lp_session_event *events = run->session->events.items;

	for (size_t end = run->session->events.count, first = end; end > 0; end = first) {
		while (first > 0 && events[first - 1].tally == events[end - 1].tally)
			first--;
		for (size_t i = first; i < end && lp_event_is_of_return(&events[i]) == returns; i++)
			LP_TRY(add_event(run, &events[i]));
	}
	return NULL;
}

static struct lp_error *open_events(struct run *run)
{
	struct lp_session *session = run->session;
	struct lp_recorded_event side_band = { lp_side_band_attributes(session), .name = "dummy" };

	LP_TRY(lp_recorder_new(&session->cpus, run->sink ? lp_session_ring_size(session) : (struct lp_ring_size){ 0 },
			       &run->recorder));
	LP_TRY(add_events_backwards(run, true));
	LP_TRY(add_events_backwards(run, false));
	run->stream = (struct lp_stream){ session, run->recorder,
					  .side_band = lp_recorder_add_event(run->recorder, &side_band) };
	LP_TRY(lp_attach_to_scope(session, run->recorder, run->workload.pid));
	if (!run->stream.side_band->ids.count)
		return lp_error_new(LP_NOT_FOUND, "the process ended before it could be traced");
	LP_TRY(lp_in_kernel_attach(session, run->workload.pid, &run->guardian.parcels));
	LP_EACH(event, &session->events)
		if (event->plan && session->attacher)
			LP_TRY(session->attacher->attach(session->attacher, event->plan, event->planned,
							 event->in_kernel.carrier->fds.items[0]));
	return NULL;
}

/* Helpers go first: a hit that came before its helper was on would lack its entry values. */
static void enable_events(const struct lp_session *session)
{
	for (int helpers = true; helpers >= false; helpers--)
		LP_EACH(event, &session->events)
			if (event->is_helper == helpers && !event->recorded->attr.enable_on_exec)
				lp_recorded_event_enable(event->recorded);
}

static struct lp_error *prepare_waits(struct run *run)
{
	const struct lp_session *session = run->session;

	LP_PUSH(&run->waits, { session->stop_fd, POLLIN, 0 });
	LP_PUSH(&run->waits, { lp_recorder_fd(run->recorder), POLLIN, 0 });
	LP_PUSH(&run->waits, { lp_anchors_fd(run->anchors), POLLIN, 0 });
	for (size_t i = 0; i < (run->workload.pid ? 1 : session->pids.count); i++) {
		int pid = run->workload.pid ?: session->pids.items[i];

		if (LP_PUSH(&run->waits, { pidfd_open(pid, 0), POLLIN, 0 })->fd < 0 && errno != ESRCH)
			return lp_error_system(errno, "cannot watch process %d", pid);
	}
	return NULL;
}

static struct lp_error *blame_command(struct lp_session *session, struct lp_error *err)
{
	session->summary.command_cannot_run = err;
	return err;
}

static struct lp_error *set_up(struct run *run)
{
	struct lp_session *session = run->session;
	const struct lp_session_scope *scope = &session->options.scope;

	if (!scope->command && lp_session_follows_command(session))
		return lp_error_new(LP_USAGE, "there is nothing to trace: no command and no process");
	if (session->plans.count)
		LP_TRY(lp_session_need_tracefs(session));
	LP_TRY(lp_guardian_start(session->plans.count ? session->plan_options.session_group : NULL, session->capture_fd,
				 &run->guardian));
	if (scope->command)
		LP_TRY(blame_command(session, lp_workload_fork(scope, &run->workload)));
	LP_TRY(install_plans(run));
	LP_TRY(read_formats(session));
	/* The anchors' small rings come first, since the others take whatever memory may still be locked. */
	LP_TRY(lp_anchors_new(session, run->workload.pid, &run->anchors));
	LP_TRY(open_events(run));
	LP_TRY(prepare_waits(run));
	if (run->sink)
		LP_TRY(lp_stream_begin(&run->stream, run->sink) ?: LP_TAKE(session->write_failure));
	if (is_stopped(session))
		return NULL;
	lp_skips_start(session);
	enable_events(session);
	lp_in_kernel_start(session);
	if (scope->command)
		return blame_command(session, lp_workload_start(&run->workload));
	lp_notice(session->options.notices, LP_NOTE, scope->duration_ns ? "tracing" : "tracing; Ctrl-C ends it");
	return NULL;
}

static bool all_have_exited(struct run *run)
{
	bool any_runs = run->waits.count == WAIT_FIRST_EXIT;

	for (size_t i = WAIT_FIRST_EXIT; i < run->waits.count; i++) {
		struct pollfd *process = &run->waits.items[i];

		if (process->revents)
			close(lp_take_fd(&process->fd));
		any_runs |= process->fd >= 0;
	}
	return !any_runs;
}

/*
 * With only our share of the CPU we would fall behind many busy threads. But on a busy machine a higher priority takes
 * from the target's share of its scheduling group even while we keep up, so it waits until we do not.
 */
static void hurry_if_behind(struct run *run)
{
	if (!run->may_hurry || !run->sink || !lp_recorder_is_behind(run->recorder))
		return;
	run->has_hurried = setpriority(PRIO_PROCESS, 0, PRIO_MIN) == 0;
	run->may_hurry = false;
}

static struct lp_error *follow_scope(struct run *run, enum lp_ending *ending)
{
	for (uint64_t now; (now = lp_monotonic_ns()) < run->deadline;) {
		int timeout = (int)LP_MIN((run->deadline - now) / NS_PER_MS + 1, (uint64_t)ROUND_MS);

		if (TEMP_FAILURE_RETRY(poll(run->waits.items, run->waits.count, timeout)) < 0)
			return lp_error_system(errno, "cannot wait for hits");
		if (run->waits.items[WAIT_STOP].revents || all_have_exited(run)) {
			*ending = run->waits.items[WAIT_STOP].revents ? LP_ENDED_BY_STOP : LP_ENDED_BY_WORKLOAD;
			return NULL;
		}
		hurry_if_behind(run);
		if (run->waits.items[WAIT_ANCHORS].revents)
			LP_TRY(lp_anchors_update(run->anchors));
		if (run->sink)
			LP_TRY(lp_stream_round(&run->stream));
		if (run->sink && run->session->write_failure)
			return NULL;
	}
	*ending = LP_ENDED_BY_TIME;
	return NULL;
}

static struct lp_error *record(struct run *run)
{
	struct lp_session *session = run->session;
	uint64_t duration = session->options.scope.duration_ns;

	run->deadline = duration ? lp_monotonic_ns() + duration : UINT64_MAX;
	session->summary.has_begun = true;

	int usual = getpriority(PRIO_PROCESS, 0);

	run->may_hurry = session->options.hurries && usual <= 0; /* not against the user's own nice */
	struct lp_error *err = follow_scope(run, &session->summary.ending);

	if (run->has_hurried)
		setpriority(PRIO_PROCESS, 0, usual);
	return err;
}

/* The breakpoints go as soon as the rings are empty, since the sink may take long to end. */
static struct lp_error *close_events(struct run *run, struct lp_error *failure)
{
	if (!run->recorder)
		return failure;
	lp_in_kernel_stop(run->session);
	lp_recorder_stop(run->recorder);
	lp_skips_stop(run->session);
	struct lp_error *err = failure ?: lp_stream_last_round(&run->stream);

	lp_anchors_free(LP_TAKE(run->anchors));
	lp_in_kernel_release(run->session);
	lp_recorder_close(run->recorder);
	lp_parcels_drop(run->guardian.parcels.receiving_fd);
	return err;
}

static struct lp_error *remove_probes(const struct run *run)
{
	const struct lp_session *session = run->session;

	return run->has_installed ? lp_group_remove(session->tracefs, session->plan_options.session_group) : NULL;
}

static bool is_out_of_room(const struct lp_error *err)
{
	return err && (err->system_errno == ENOSPC || err->system_errno == EDQUOT || err->system_errno == EFBIG);
}

/* That our disk is full is no reason to kill somebody's job half-way. */
static void let_command_run_on(struct run *run)
{
	const struct lp_session *session = run->session;
	enum lp_ending ending;

	if (!session->summary.has_begun || !run->workload.pid || !lp_session_follows_command(session) ||
	    lp_workload_ends_within(&run->workload, 0))
		return;
	lp_notice(session->options.notices, LP_WARNING,
		  "there is no room for more hits; %s runs on untraced, and Ctrl-C ends it", run->workload.path);
	run->sink = NULL;
	run->waits.items[WAIT_RINGS].fd = run->waits.items[WAIT_ANCHORS].fd = -1;
	lp_error_free(follow_scope(run, &ending));
}

static void finish_command(struct run *run)
{
	struct lp_summary *summary = &run->session->summary;
	bool has_started = run->workload.pid && run->workload.gate_fd < 0;

	if (has_started && lp_workload_ends_within(&run->workload, summary->ending == LP_ENDED_BY_STOP ? GRACE_MS : 0))
		summary->command_status = lp_workload_wait(&run->workload);
	summary->command_was_cut_short = run->workload.pid;
	lp_workload_end(&run->workload, run->session->options.notices);
}

static void run_release(struct run *run)
{
	for (size_t i = WAIT_FIRST_EXIT; i < run->waits.count; i++)
		lp_close_if_open(run->waits.items[i].fd);
	LP_RELEASE(&run->waits);
	lp_anchors_free(run->anchors);
	lp_stream_release(&run->stream);
	lp_recorder_free(run->recorder);
	lp_workload_release(&run->workload);
	lp_guardian_release(&run->guardian);
}
LP_DEFINE_SCOPED_VALUE(run)

struct lp_error *lp_session_run(struct lp_session *session, struct lp_sink *sink)
{
	LP_SCOPED(run) run = { .session = session, .sink = sink };

	session->summary.ending = LP_ENDED_BY_ERROR;
	struct lp_error *err = close_events(&run, set_up(&run) ?: record(&run));
	LP_SCOPED(lp_error) *ending_failure = lp_stream_end(&run.stream);
	LP_SCOPED(lp_error) *removal_failure = remove_probes(&run);

	err = err ?: LP_TAKE(session->write_failure);
	if ((err || ending_failure) && session->capture_fd >= 0)
		lp_error_free(lp_capture_salvage(session->capture_fd));
	if (is_out_of_room(err ?: ending_failure) && session->capture_fd >= 0 && session->summary.has_begun)
		lp_summarize_unwritten(&run.stream);
	if (is_out_of_room(err))
		let_command_run_on(&run);
	finish_command(&run);
	return err ?: ending_failure ? LP_TAKE(ending_failure) : LP_TAKE(removal_failure);
}
