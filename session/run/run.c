/* The steps of a session: open, add a probe, remove one, poll, close. */
#include "../stream/stream.h"
#include "attach.h"
#include "placement.h"

#include "internal/probe/moves.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
	ROUND_MS = 40,	/* the longest that a record waits in a ring */
	GRACE_MS = 250, /* for a command that got the same Ctrl-C as we did to end by itself */
};

static bool is_stopped(const struct lp_session *session)
{
	return poll(&(struct pollfd){ .fd = session->stop_fd, .events = POLLIN }, 1, 0) > 0;
}

static struct lp_error *blame_command(struct lp_session *session, struct lp_error *err)
{
	session->summary.command_cannot_run = err;
	return err;
}

/* A site keeps its order only among the probes whose places are known now. */
static void move_sites(struct lp_session *session)
{
	if (!session->options.takes_late_probes && LP_ALL(event, &session->events, event->plan || !event->is_of_probe))
		lp_plans_move_sites(session->plans.items, session->plans.count,
				    session->options.stacks != LP_STACKS_NONE);
}

static struct lp_error *set_up(struct lp_run *run)
{
	struct lp_session *session = run->session;
	const struct lp_session_scope *scope = &session->options.scope;
	bool defines_events = session->plans.count || session->options.takes_late_probes;

	if (!scope->command && lp_session_follows_command(session))
		return lp_error_new(LP_USAGE, "there is nothing to trace: no command and no process");
	move_sites(session);
	if (defines_events)
		LP_TRY(lp_session_need_tracefs(session));
	LP_TRY(lp_guardian_start(defines_events ? session->plan_options.session_group : NULL, session->capture_fd,
				 &run->guardian));
	if (scope->command)
		LP_TRY(blame_command(session, lp_workload_fork(scope, &run->workload)));
	LP_TRY(lp_place_first_events(run));
	LP_TRY(lp_supervisor_start(run));
	if (lp_stream_is_wanted(&run->stream))
		LP_TRY(lp_stream_begin(&run->stream) ?: LP_TAKE(session->write_failure));
	if (run->has_ended || is_stopped(session))
		return NULL;
	lp_skips_start(session);
	lp_enable_events(run, lp_all_events(session));
	if (scope->command && !scope->holds_command)
		LP_TRY(blame_command(session, lp_workload_start(&run->workload)));
	lp_supervisor_restart_clock(run);
	return NULL;
}

struct lp_error *lp_session_open(struct lp_session *session, struct lp_sink *sink, int capture_fd)
{
	struct stat file;

	if (session->was_opened)
		return lp_error_new(LP_USAGE, "a session is opened only once");
	session->writes_capture = capture_fd >= 0;
	if (fstat(capture_fd, &file) == 0 && S_ISREG(file.st_mode))
		session->capture_fd = capture_fd;

	struct lp_run *run = LP_NEW(struct lp_run);

	*run = (struct lp_run){ session, PTHREAD_MUTEX_INITIALIZER, .usual_priority = getpriority(PRIO_PROCESS, 0) };
	run->stream = (struct lp_stream){ session, .lock = &run->lock, .sink = sink, .capture_fd = capture_fd };
	run->may_hurry = session->options.hurries && run->usual_priority <= 0; /* not against the user's own nice */
	session->run = run;
	session->was_opened = true;

	pthread_mutex_lock(&run->lock);
	lp_run_fail(run, set_up(run));
	bool is_open = !run->failure;

	session->summary.has_begun = is_open && !session->options.scope.holds_command;
	pthread_mutex_unlock(&run->lock);
	return is_open ? NULL : lp_session_close(session);
}

struct lp_error *lp_session_start_command(struct lp_session *session)
{
	struct lp_run *run = session->run;
	struct lp_error *err = NULL;

	pthread_mutex_lock(&run->lock);
	if (!run->has_ended && !session->summary.has_begun) {
		err = blame_command(session, lp_workload_start(&run->workload));
		session->summary.has_begun = !err;
		lp_supervisor_restart_clock(run);
	}
	pthread_mutex_unlock(&run->lock);
	return err;
}

int lp_session_command_pid(const struct lp_session *session)
{
	return session->run ? session->run->workload.pid : 0;
}

void lp_run_rescan_files(struct lp_run *run)
{
	struct lp_session *session = run->session;
	LP_SCOPED_FREE struct lp_pids pids = { 0 };

	if (!session->has_new_mappings)
		return;
	session->has_new_mappings = false;
	pthread_mutex_lock(&run->lock);
	if (run->descendants)
		lp_descendants_list(run->descendants, &pids);
	pthread_mutex_unlock(&run->lock);
	session->has_new_files |= lp_scope_files_rescan(&session->files, &pids);
}

bool lp_session_find_new_files(struct lp_session *session)
{
	lp_run_rescan_files(session->run);
	bool has_new_files = session->has_new_files;

	session->has_new_files = false;
	return has_new_files;
}

static struct lp_error *check_room(const struct lp_run *run, const struct lp_plan *plan)
{
	const struct lp_session *session = run->session;

	if (run->has_ended)
		return lp_error_new(LP_NOT_FOUND, "the session has ended");
	if (!session->options.takes_late_probes || session->writes_capture)
		return lp_error_new(LP_USAGE, "this session takes no probes once it is open");
	if (session->events.count + plan->events.count >= LP_MAX_STREAM_EVENTS)
		return lp_error_hint(lp_error_new(LP_LIMIT, "this session has had %zu events", session->events.count),
				     "start a new one");
	return NULL;
}

static struct lp_error *place_plan(struct lp_run *run, struct lp_plan *taken)
{
	struct lp_session *session = run->session;
	LP_SCOPED(lp_plan) *plan = taken;

	LP_TRY(check_room(run, plan));
	lp_session_add_plan(session, plan);
	struct lp_event_range range = lp_events_of_plan(session, plan);
	struct lp_error *err = lp_place_late_events(run, range);

	if (err) {
		lp_error_free(lp_remove_events(run, range));
		session->events.count -= range.count;
		session->summary.probes.count--;
		session->plans.count--;
		return err;
	}
	lp_enable_events(run, range);
	plan = NULL;
	return NULL;
}

struct lp_error *lp_run_add_plan(struct lp_run *run, struct lp_plan *plan)
{
	pthread_mutex_lock(&run->lock);
	struct lp_error *err = place_plan(run, plan);

	pthread_mutex_unlock(&run->lock);
	return err;
}

struct lp_error *lp_session_remove(struct lp_session *session, const struct lp_plan *plan)
{
	struct lp_run *run = session->run;

	if (!run)
		return lp_error_new(LP_USAGE, "the session is not open");
	if (!session->options.takes_late_probes)
		return lp_error_new(LP_USAGE, "this session keeps its probes until it ends");
	pthread_mutex_lock(&run->lock);
	struct lp_error *err = lp_remove_events(run, lp_events_of_plan(session, plan));

	pthread_mutex_unlock(&run->lock);
	return err;
}

bool lp_session_has_removed(struct lp_session *session, const struct lp_plan *plan)
{
	pthread_mutex_lock(&session->run->lock);
	bool is_removed = !session->run->has_ended && !lp_events_of_plan(session, plan).count;

	pthread_mutex_unlock(&session->run->lock);
	return is_removed;
}

/*
 * With only our share of the CPU we would fall behind many busy threads. But on a busy machine a higher priority takes
 * from the target's share of its scheduling group even while we keep up, so it waits until we do not.
 */
static void hurry_if_behind(struct lp_run *run)
{
	if (!run->may_hurry || !lp_recorder_is_behind(run->recorder))
		return;
	run->has_hurried = setpriority(PRIO_PROCESS, 0, PRIO_MIN) == 0;
	run->may_hurry = false;
}

int lp_session_fd(const struct lp_session *session)
{
	return lp_recorder_fd(session->run->recorder);
}

bool lp_session_poll(struct lp_session *session, int timeout_ms)
{
	struct lp_run *run = session->run;

	if (!run)
		return false;
	struct pollfd waits[] = { { run->supervisor.end_fd, POLLIN, 0 }, { lp_session_fd(session), POLLIN, 0 } };

	poll(waits, LP_COUNT(waits), timeout_ms < 0 ? ROUND_MS : LP_MIN(timeout_ms, ROUND_MS));
	pthread_mutex_lock(&run->lock);
	if (lp_stream_is_wanted(&run->stream) && !run->has_ended && !run->failure) {
		hurry_if_behind(run);
		lp_run_fail(run, lp_stream_round(&run->stream));
	}
	bool goes_on = !run->has_ended && !run->failure && !session->write_failure;

	pthread_mutex_unlock(&run->lock);
	return goes_on;
}

static bool is_out_of_room(const struct lp_error *err)
{
	return err && (err->system_errno == ENOSPC || err->system_errno == EDQUOT || err->system_errno == EFBIG);
}

/* That our disk is full is no reason to kill somebody's job half-way. */
static void let_command_run_on(struct lp_run *run)
{
	const struct lp_session *session = run->session;

	if (!session->summary.has_begun || !run->workload.pid || !lp_session_follows_command(session) ||
	    lp_workload_ends_within(&run->workload, 0))
		return;
	lp_notice(session->options.notices, LP_WARNING,
		  "there is no room for more hits; %s runs on untraced, and Ctrl-C ends it", run->workload.path);
	lp_supervisor_wait_out(run);
}

static void finish_command(struct lp_run *run)
{
	struct lp_summary *summary = &run->session->summary;
	bool has_started = run->workload.pid && run->workload.gate_fd < 0;

	if (has_started && lp_workload_ends_within(&run->workload, summary->ending == LP_ENDED_BY_STOP ? GRACE_MS : 0))
		summary->command_status = lp_workload_wait(&run->workload);
	summary->command_was_cut_short = run->workload.pid;
	lp_workload_end(&run->workload, run->session->options.notices);
}

static struct lp_error *end_stream(struct lp_run *run)
{
	struct lp_session *session = run->session;

	pthread_mutex_lock(&run->lock);
	struct lp_error *err = LP_TAKE(run->failure) ?: lp_stream_last_round(&run->stream);
	LP_SCOPED(lp_error) *ending_failure = lp_stream_end(&run->stream);

	pthread_mutex_unlock(&run->lock);
	err = err ?: LP_TAKE(session->write_failure);
	if (err)
		session->summary.ending = LP_ENDED_BY_ERROR;
	if ((err || ending_failure) && session->capture_fd >= 0)
		lp_error_free(lp_capture_salvage(session->capture_fd));
	if (is_out_of_room(err ?: ending_failure) && session->capture_fd >= 0 && session->summary.has_begun)
		lp_summarize_unwritten(&run->stream);
	if (is_out_of_room(err))
		let_command_run_on(run);
	return err ?: LP_TAKE(ending_failure);
}

static void lp_run_free(struct lp_run *run)
{
	run->session->run = NULL;
	lp_error_free(run->failure);
	lp_error_free(run->removal_failure);
	lp_supervisor_release(&run->supervisor);
	lp_stream_release(&run->stream);
	lp_recorder_free(run->recorder);
	lp_workload_release(&run->workload);
	lp_guardian_release(&run->guardian);
	free(run);
}
LP_DEFINE_SCOPED(lp_run)

struct lp_error *lp_session_close(struct lp_session *session)
{
	LP_SCOPED(lp_run) *run = session->run;

	if (!run)
		return NULL;
	lp_supervisor_finish(run);
	if (run->has_hurried)
		setpriority(PRIO_PROCESS, 0, run->usual_priority);

	struct lp_error *err = end_stream(run);

	finish_command(run);
	lp_explain_command_death(session);
	return err ?: LP_TAKE(run->removal_failure);
}
