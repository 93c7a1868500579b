/* Waits for the end of a run's scope, and meanwhile looks after its files and its budget. */
#include "supervisor.h"

#include "placement.h"

#include "internal/base/system.h"
#include "internal/report/distribution.h"

#include <errno.h>
#include <signal.h>
#include <sys/eventfd.h>
#include <sys/pidfd.h>
#include <unistd.h>

enum { TICK_MS = 20, STALL_MS = 2000, NS_PER_MS = 1000000 };

/* The exits of the scope's processes come after these. */
enum { WAIT_STOP, WAIT_END, WAIT_FORKS, WAIT_FIRST_EXIT };

static struct lp_error *prepare_waits(struct lp_run *run)
{
	const struct lp_session *session = run->session;
	struct lp_supervisor *supervisor = &run->supervisor;

	supervisor->end_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (supervisor->end_fd < 0)
		return lp_error_system(errno, "cannot start a session");
	LP_PUSH(&supervisor->waits, { session->stop_fd, POLLIN, 0 });
	LP_PUSH(&supervisor->waits, { supervisor->end_fd, POLLIN, 0 });
	LP_PUSH(&supervisor->waits, { run->descendants ? lp_descendants_fd(run->descendants) : -1, POLLIN, 0 });
	for (size_t i = 0; i < (run->workload.pid ? 1 : session->pids.count); i++) {
		int pid = run->workload.pid ?: session->pids.items[i];

		if (LP_PUSH(&supervisor->waits, { pidfd_open(pid, 0), POLLIN, 0 })->fd < 0 && errno != ESRCH)
			return lp_error_system(errno, "cannot watch process %d", pid);
	}
	return NULL;
}

static bool all_have_exited(struct lp_supervisor *supervisor)
{
	bool any_runs = supervisor->waits.count == WAIT_FIRST_EXIT;

	for (size_t i = WAIT_FIRST_EXIT; i < supervisor->waits.count; i++) {
		struct pollfd *process = &supervisor->waits.items[i];

		if (process->revents)
			close(lp_take_fd(&process->fd));
		any_runs |= process->fd >= 0;
	}
	return !any_runs;
}

/* Set-up takes as long as it has work to do, but a sink that never begins must not hold up a session with a time. */
static void allow_for_set_up(struct lp_run *run)
{
	struct lp_supervisor *supervisor = &run->supervisor;
	uint64_t before = supervisor->set_up_time, duration = run->session->options.scope.duration_ns;

	if (!supervisor->is_setting_up || !duration)
		return;
	supervisor->set_up_time = lp_clock_ns(supervisor->set_up_clock);
	if (supervisor->set_up_time != before)
		supervisor->deadline = lp_monotonic_ns() + duration + (uint64_t)STALL_MS * NS_PER_MS;
}

/* Waits for one tick at most, without the lock. False once the scope has ended. */
static bool wait_a_tick(struct lp_run *run, enum lp_ending *ending)
{
	struct lp_supervisor *supervisor = &run->supervisor;
	const struct pollfd *waits = supervisor->waits.items;
	uint64_t now = lp_monotonic_ns(), left = supervisor->deadline - LP_MIN(supervisor->deadline, now);

	pthread_mutex_unlock(&run->lock);
	int ready = TEMP_FAILURE_RETRY(poll(supervisor->waits.items, supervisor->waits.count,
					    (int)LP_MIN(left / NS_PER_MS + 1, (uint64_t)TICK_MS)));
	int failure = errno;

	pthread_mutex_lock(&run->lock);
	allow_for_set_up(run);
	if (ready < 0)
		lp_run_fail(run, lp_error_system(failure, "cannot wait for the end of the session"));
	if (ready < 0 || waits[WAIT_STOP].revents || waits[WAIT_END].revents)
		*ending = LP_ENDED_BY_STOP;
	else if (all_have_exited(supervisor))
		*ending = LP_ENDED_BY_WORKLOAD;
	else if (lp_monotonic_ns() >= supervisor->deadline)
		*ending = LP_ENDED_BY_TIME;
	else
		return true;
	return false;
}

static void note_change(struct lp_run *run, const struct lp_probed_file *file, enum lp_file_change change)
{
	struct lp_session *session = run->session;
	LP_SCOPED(lp_text) text = { 0 };

	lp_text_printf(&text, "%s was %s ", file->name,
		       change == LP_FILE_WRITTEN ? "opened for writing, as when it is replaced in place," : "replaced");
	lp_text_duration(&text, lp_monotonic_ns() - run->supervisor.start);
	lp_text_add(&text, " into the session");
	lp_notice(session->options.notices, LP_WARNING, "%s\n%s", lp_text_string(&text),
		  change == LP_FILE_WRITTEN
			  ? "its probes were taken out"
			  : "the old file keeps its probes, but what starts from now on is not probed");
	if (!session->summary.changed_file)
		session->summary.changed_file = lp_text_take(&text);
}

static struct lp_error *look_at_files(struct lp_run *run)
{
	LP_EACH(file, &run->files) {
		enum lp_file_change change = lp_probed_file_check(*file);

		if (change == LP_FILE_WRITTEN)
			LP_TRY(lp_remove_probes_in(run, *file));
		if (change != LP_FILE_UNCHANGED)
			note_change(run, *file, change);
	}
	return NULL;
}

/* Each exec places the stack anew. A process that spins goes on once the probes are out. */
static struct lp_error *check_no_spin(struct lp_run *run)
{
	LP_SCOPED_FREE struct lp_pids pids = { 0 };

	LP_EACH(it, &run->session->installations) {
		const struct lp_target *target = (*it)->target;

		if (!target || !lp_target_may_spin(target))
			continue;
		lp_descendants_list(run->descendants, &pids);
		LP_EACH(pid, &pids)
			LP_TRY(lp_target_check_no_spin(target, *pid));
		break;
	}
	return NULL;
}

static struct lp_error *tend(struct lp_run *run)
{
	if (run->descendants)
		LP_TRY(lp_descendants_update(run->descendants) ?: check_no_spin(run));
	return look_at_files(run) ?: lp_budget_enforce(run);
}

static void end_run(struct lp_run *run, enum lp_ending ending)
{
	if (run->session->summary.has_begun)
		lp_run_fail(run, look_at_files(run));
	lp_budget_close_books(run);
	run->session->summary.ending = run->failure ? LP_ENDED_BY_ERROR : ending;
	run->removal_failure = lp_remove_all_events(run);
	lp_budget_release(&run->budget);
	run->has_ended = true;
}

static void *supervise(void *argument)
{
	struct lp_run *run = argument;
	enum lp_ending ending = LP_ENDED_BY_ERROR;

	pthread_mutex_lock(&run->lock);
	while (!run->failure && wait_a_tick(run, &ending))
		lp_run_fail(run, tend(run));
	end_run(run, ending);
	eventfd_write(run->supervisor.end_fd, 1);
	pthread_mutex_unlock(&run->lock);
	return NULL;
}

void lp_supervisor_restart_clock(struct lp_run *run)
{
	uint64_t duration = run->session->options.scope.duration_ns;

	run->supervisor.is_setting_up = false;
	run->supervisor.start = lp_monotonic_ns();
	run->supervisor.deadline = duration ? run->supervisor.start + duration : UINT64_MAX;
	lp_budget_restart_clock(&run->budget);
}

struct lp_error *lp_supervisor_start(struct lp_run *run)
{
	sigset_t all, usual;

	LP_TRY(prepare_waits(run));
	lp_budget_open(run);
	lp_supervisor_restart_clock(run);
	run->supervisor.is_setting_up = true;
	pthread_getcpuclockid(pthread_self(), &run->supervisor.set_up_clock);
	/* Signals are the caller's business. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual);
	int failure = pthread_create(&run->supervisor.thread, NULL, supervise, run);

	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	run->supervisor.has_thread = !failure;
	return failure ? lp_error_system(failure, "cannot start a thread") : NULL;
}

void lp_supervisor_finish(struct lp_run *run)
{
	if (!run->supervisor.has_thread) {
		end_run(run, LP_ENDED_BY_ERROR);
		return;
	}
	eventfd_write(run->supervisor.end_fd, 1);
	pthread_join(run->supervisor.thread, NULL);
}

void lp_supervisor_wait_out(struct lp_run *run)
{
	enum lp_ending ending;

	run->supervisor.waits.items[WAIT_END].fd = run->supervisor.waits.items[WAIT_FORKS].fd = -1;
	pthread_mutex_lock(&run->lock);
	while (wait_a_tick(run, &ending))
		continue;
	pthread_mutex_unlock(&run->lock);
}

void lp_supervisor_release(struct lp_supervisor *supervisor)
{
	if (supervisor->waits.count)
		close(supervisor->end_fd);
	for (size_t i = WAIT_FIRST_EXIT; i < supervisor->waits.count; i++)
		lp_close_if_open(supervisor->waits.items[i].fd);
	LP_RELEASE(&supervisor->waits);
}
