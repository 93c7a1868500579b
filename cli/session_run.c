/* Running a session from the command line: signals, the capture file and the summary. */
#include "flags/session_flags.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/report/analysis.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum { STATUS_OF_SIGNALS = 128, IMPATIENCE_SECONDS = 2, MAX_UNHIT_LINES = 10 };

/* A signal handler has no other way to find its session. */
static struct lp_session *volatile running_session;
static volatile sig_atomic_t stopping_signal;
static volatile time_t stopping_since;

/* Tools such as timeout send their signal twice at once. One that comes much later means "now": the guardian tidies. */
static void on_stop(int number)
{
	int saved = errno;

	if (!stopping_signal) {
		stopping_signal = number;
		stopping_since = time(NULL);
	} else if (time(NULL) - stopping_since >= IMPATIENCE_SECONDS) {
		_exit(STATUS_OF_SIGNALS + number);
	}
	if (running_session)
		lp_session_stop(running_session);
	errno = saved;
}

/* The write then fails with an errno. Ignoring the signal would do that too, but the command would inherit it. */
static void on_failed_write(int number)
{
}

static void on_suspend(int number)
{
	if (running_session)
		lp_session_suspend(running_session);
	else
		raise(SIGSTOP);
}

static bool is_cancelled(const struct lp_notices *notices)
{
	return stopping_signal;
}

static void handle(int number, void (*handler)(int), bool even_if_ignored)
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, before;

	sigaction(number, NULL, &before);
	if (even_if_ignored || before.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

static void handle_signals(const struct lp_session_options *options)
{
	handle(SIGINT, on_stop, true); /* a script's background jobs start with it ignored */
	handle(SIGTERM, on_stop, true);
	handle(SIGHUP, on_stop, false);
	handle(SIGPIPE, on_failed_write, false);
	if (options->budget)
		handle(SIGTSTP, on_suspend, false);
	handle(SIGCHLD, SIG_DFL, true); /* or the command's status would be lost */
}

static void add_counts(struct lp_text *out, uint64_t kept, uint64_t lost, bool is_bound)
{
	lp_text_printf(out, "%" PRIu64 " hit%s kept, %s%" PRIu64 " lost", kept, lp_plural(kept),
		       is_bound ? "up to " : "", lost);
}

static void print_summary(struct cli *cli, const struct lp_summary *summary, const char *destination)
{
	LP_SCOPED(lp_text) out = { 0 };
	unsigned int unhit = 0;

	LP_EACH(probe, &summary->probes)
		if (probe->why_no_hits && unhit++ < MAX_UNHIT_LINES)
			lp_notice(&cli->notices, LP_NOTE, "%s had no hits: %s", probe->name, probe->why_no_hits);
	add_counts(&out, summary->kept, summary->lost, summary->lost_is_bound);
	lp_text_add(&out, destination);
	for (size_t i = 0; summary->probes.count > 1 && i < summary->probes.count; i++) {
		const struct lp_probe_summary *probe = &summary->probes.items[i];

		if (probe->why_no_hits && unhit > MAX_UNHIT_LINES)
			continue;
		lp_text_printf(&out, "\n%s: ", probe->name);
		add_counts(&out, probe->kept, probe->lost, probe->lost_is_bound);
	}
	if (unhit > MAX_UNHIT_LINES)
		lp_text_printf(&out, "\n%u others had no hits", unhit);
	lp_text_observed(&out, "\n", summary->observed, "");
	if (summary->changed_file)
		lp_text_printf(&out, "\nthe count ends where %s", summary->changed_file);
	if (summary->unwritten)
		lp_text_printf(&out, "\nthe capture had no room for %" PRIu64 " of the lost", summary->unwritten);
	if (summary->skipped)
		lp_text_printf(&out,
			       "\nthe kernel skipped %" PRIu64
			       " of the lost: inside another kprobe, or with too many returns pending",
			       summary->skipped);
	if (summary->lost_is_bound)
		lp_text_add(&out, "\nsome of the lost may have failed the condition, or been another process's");
	if (summary->lost > summary->unwritten + summary->skipped)
		lp_text_add(
			&out,
			"\nhits came faster than they could be read: enlarge the rings with -m, or add a condition");
	lp_notice(&cli->notices, summary->lost || summary->observed < 1 || summary->changed_file ? LP_WARNING : LP_NOTE,
		  "%s", lp_text_string(&out));
}

/* An output takes the place of the old file only now, so a session that fails to start costs nothing. */
static struct lp_error *follow_to_the_end(struct cli *cli, struct cli_session *live)
{
	const struct lp_session_scope *scope = &live->options.scope;
	struct lp_error *failure = cli_output_commit(&live->output);

	if (!failure && !scope->command && !stopping_signal)
		lp_notice(&cli->notices, LP_NOTE, scope->duration_ns ? "tracing" : "tracing; Ctrl-C ends it");
	while (!failure && lp_session_poll(live->session, -1))
		continue;
	return lp_error_first(failure, lp_session_close(live->session));
}

static struct lp_error *run_until_signalled(struct cli *cli, struct cli_session *live, struct lp_sink *sink,
					    int capture_fd)
{
	const struct lp_summary *summary = lp_session_summary(live->session);

	running_session = live->session;
	cli->notices.is_cancelled = is_cancelled;
	handle_signals(&live->options);
	struct lp_error *err = lp_session_open(live->session, sink, capture_fd);

	if (err && !summary->command_cannot_run && (err->cause == LP_PRIVILEGE || err->cause == LP_UNSUPPORTED))
		lp_error_hint(err, "'lineprobe doctor' says what this machine allows");
	err = err ?: follow_to_the_end(cli, live);
	running_session = NULL;
	if (summary->unwritten)
		print_summary(cli, summary, " before recording ended");
	cli->status = summary->command_was_cut_short && stopping_signal ? STATUS_OF_SIGNALS + stopping_signal
									: summary->command_status;
	return err;
}

struct lp_error *cli_session_run(struct cli *cli, struct cli_session *live, struct lp_sink *sink, int capture_fd)
{
	LP_TRY(run_until_signalled(cli, live, sink, capture_fd));
	if (sink || capture_fd >= 0)
		print_summary(cli, lp_session_summary(live->session), "");
	return NULL;
}

void cli_warn_of_command_status(struct cli *cli)
{
	if (cli->status)
		lp_notice(&cli->notices, LP_WARNING, "the command ended with status %d", cli->status);
	cli->status = CLI_SUCCESS;
}

struct lp_error *cli_session_record(struct cli *cli, struct cli_session *live, struct lp_sink *sink, const char *path)
{
	struct cli_output *output = &live->output;
	struct stat file;

	LP_TRY(cli_output_open(cli, path, CLI_CAPTURE, output));
	if (!output->file || lp_output_file_is_stream(output->file))
		return cli_session_run(cli, live, sink, output->fd);

	struct lp_error *err = run_until_signalled(cli, live, sink, output->fd);

	if (err && lp_path_leads_to(path, output->fd))
		return lp_error_hint(err, "recording ended early; %s holds the hits up to that point", path);
	LP_TRY(err);
	fstat(output->fd, &file);
	LP_SCOPED_FREE char *destination = lp_format(", in %s (%.3f MB)", path, (double)file.st_size / 1e6);

	print_summary(cli, lp_session_summary(live->session), destination);
	return NULL;
}
