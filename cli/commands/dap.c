/* lineprobe dap: logpoints for an editor, by the Debug Adapter Protocol. */
#include "../cli.h"
#include "../dap/adapter.h"

#include "internal/base/system.h"

#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
	ROUND_MS = 20,
	SEARCH_NS = 100000000,	/* for new libraries */
	REVIEW_NS = 1000000000, /* of missing hits and probes */
	MAX_BACKLOG = 16 << 20, /* past this, an editor that does not read is not heard either */
	LAST_WRITE_MS = 2000,
};

static volatile sig_atomic_t is_signalled;

static void on_signal(int number)
{
	is_signalled |= number != SIGPIPE;
}

/* Handlers, unlike SIG_IGN, are not handed down to a launched program. Nor should our capabilities be. */
static void prepare_process(void)
{
	static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGPIPE };

	for (size_t i = 0; i < LP_COUNT(signals); i++)
		sigaction(signals[i], &(struct sigaction){ .sa_handler = on_signal, .sa_flags = SA_RESTART }, NULL);
	signal(SIGCHLD, SIG_DFL);
	prctl(PR_CAP_AMBIENT, PR_CAP_AMBIENT_CLEAR_ALL, 0, 0, 0);
}

static void serve_requests(struct dap_adapter *adapter)
{
	while (!adapter->has_disconnected) {
		json_t *message;
		LP_SCOPED(lp_error) *err = dap_wire_next(&adapter->wire, &message);

		if (err)
			dap_send_failure(&adapter->wire, NULL, err);
		else if (message)
			dap_serve(adapter, message);
		else
			return;
		json_decref(message);
		dap_wire_write(&adapter->wire);
	}
}

static void wait_for_work(struct dap_adapter *adapter)
{
	struct dap_wire *wire = &adapter->wire;
	size_t backlog = dap_wire_backlog(wire);
	struct pollfd waits[] = { { wire->in_fd, backlog < MAX_BACKLOG ? POLLIN : 0, 0 },
				  { wire->out_fd, backlog ? POLLOUT : 0, 0 },
				  { adapter->session ? lp_session_fd(adapter->session) : -1, POLLIN, 0 } };

	poll(waits, LP_COUNT(waits), ROUND_MS);
	wire->is_closed |= (waits[1].revents & (POLLERR | POLLHUP | POLLNVAL)) != 0;
	if (waits[0].revents)
		dap_wire_read(wire);
}

/* When each chore is next due. */
struct schedule {
	uint64_t search, review;
};

static bool is_due(uint64_t *next, uint64_t interval)
{
	uint64_t now = lp_monotonic_ns();

	if (now < *next)
		return false;
	*next = now + interval;
	return true;
}

static void step_session(struct dap_adapter *adapter, struct schedule *schedule)
{
	if (!lp_session_poll(adapter->session, 0)) {
		dap_end_session(adapter);
		return;
	}
	dap_pass_on_program_output(adapter);
	if (is_due(&schedule->search, SEARCH_NS) && lp_session_find_new_files(adapter->session))
		dap_place_pending_points(adapter, true);
	if (!is_due(&schedule->review, REVIEW_NS))
		return;
	dap_tell_of_missing_hits(adapter);
	dap_notice_removed_probes(adapter);
}

static void dap_adapter_release(struct dap_adapter *adapter)
{
	LP_EACH(point, &adapter->points)
		dap_point_free(*point);
	LP_RELEASE(&adapter->points);
	LP_RELEASE(&adapter->source_map);
	LP_RELEASE(&adapter->libraries);
	LP_RELEASE(&adapter->options.scope.pids);
	LP_RELEASE(&adapter->options.scope.settings);
	dap_variables_release(&adapter->variables);
	dap_wire_release(&adapter->wire);
	lp_arena_release(&adapter->arena);
}
LP_DEFINE_SCOPED_VALUE(dap_adapter)

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(dap_adapter) adapter = {
		.notices.say = dap_say,
		.visitor = { .visit = dap_visit_hit, .needs_time_order = true },
		.wire = { STDIN_FILENO, STDOUT_FILENO, .lock = PTHREAD_MUTEX_INITIALIZER },
		.first_line = 1,
		.first_column = 1,
		.streams = { { .fd = -1 }, { .fd = -1 } },
	};
	struct pollfd output = { STDOUT_FILENO, POLLOUT, 0 };
	struct schedule schedule = { 0 };

	LP_TRY(cli_parse(cli));
	if (isatty(STDIN_FILENO))
		return lp_error_hint(lp_error_new(LP_USAGE, "dap is for an editor to run, and talks no human language"),
				     "lineprobe-dap(1) has the set-up; in a terminal, use 'lineprobe trace'");
	adapter.is_verbose = cli->verbose;
	prepare_process();
	while (!adapter.wire.is_closed && !adapter.has_disconnected && !is_signalled) {
		wait_for_work(&adapter);
		serve_requests(&adapter);
		if (adapter.session)
			step_session(&adapter, &schedule);
		dap_wire_write(&adapter.wire);
	}
	dap_end_session(&adapter);
	while (dap_wire_backlog(&adapter.wire) && poll(&output, 1, LAST_WRITE_MS) > 0)
		dap_wire_write(&adapter.wire);
	return NULL;
}

const struct cli_command cli_dap = {
	.name = "dap",
	.summary = "give an editor logpoints, by the Debug Adapter Protocol",
	.usage = "",
	.examples = "sudo -n lineprobe dap\n"
		    "ssh server sudo -n lineprobe dap",
	.run = run,
};
