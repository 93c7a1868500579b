/* lineprobe doctor: what this machine allows, and what to do about the rest. */
#include "../cli.h"

#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/session/doctor.h"

#include <signal.h>

enum { STATUS_WIDTH = 9, NAME_WIDTH = 17 };

static const char *const status_names[] = {
	[LP_CHECK_OK] = "ok", [LP_CHECK_NOTE] = "note", [LP_CHECK_LIMITED] = "limited", [LP_CHECK_FAILED] = "failed"
};

static void write_text(const struct lp_checks *checks, struct lp_text *out)
{
	LP_SCOPED_FREE char *indent = lp_format("%*s", STATUS_WIDTH + NAME_WIDTH, "");

	LP_EACH(check, checks) {
		LP_SCOPED_FREE char *label =
			lp_format("%-*s%-*s", STATUS_WIDTH, status_names[check->status], NAME_WIDTH, check->name);

		lp_text_safe_lines(out, label, indent, check->finding);
		lp_text_safe_lines(out, indent, indent, check->advice ?: "");
	}
	lp_text_add(out,
		    checks->can_trace ? "\nTracing works.\n" : "\nTracing does not work; see what failed above.\n");
}

static void write_json(const struct lp_checks *checks, struct lp_text *out)
{
	lp_json_open_object(out, NULL);
	lp_json_bool(out, "can_trace", checks->can_trace);
	lp_json_open_array(out, "checks");
	LP_EACH(check, checks) {
		lp_json_open_object(out, NULL);
		lp_json_string(out, "name", check->name);
		lp_json_string(out, "status", status_names[check->status]);
		lp_json_string(out, "finding", check->finding);
		lp_json_string(out, "advice", check->advice);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}

/* A look at the machine is no reason to download a vmlinux. */
static void keep_off_the_network(struct lp_checks *checks)
{
	if ((getenv("DEBUGINFOD_URLS") ?: "")[0])
		LP_PUSH(checks,
			{ "debuginfod", LP_CHECK_NOTE,
			  .finding = "a session asks DEBUGINFOD_URLS for missing debug files; these checks do not" });
	unsetenv("DEBUGINFOD_URLS");
}

static struct lp_error *run(struct cli *cli)
{
	unsigned int pid = 0;
	bool is_json = false, is_idle = false;
	const struct cli_flag flags[] = {
		{ 'x', "exec", "FILE", "also check this program or library", .list = &cli->words },
		{ 'p', "pid", "PID", "also check the program and libraries of this process", .number = &pid },
		{ 0, "format", "FORMAT", "text (the default) or json", .choices = cli_text_or_json,
		  .toggle = &is_json },
		{ 'o', "output", "FILE", "write there instead of standard output", .text = &cli->output_path },
		{ 0, "idle", .toggle = &is_idle }, /* the process that the last check traces */
	};

	CLI_ADD_FLAGS(cli, flags);
	LP_TRY(cli_parse(cli));
	if (is_idle)
		return NULL;

	LP_SCOPED(lp_checks) checks = { 0 };

	if (cli->workload && cli->workload[0])
		LP_PUSH(&cli->words, cli->workload[0]);
	signal(SIGCHLD, SIG_DFL);
	keep_off_the_network(&checks);
	lp_check_machine(&checks, (char *[]){ "/proc/self/exe", "doctor", "--idle", NULL });
	LP_EACH(word, &cli->words)
		LP_TRY(lp_check_program(&checks, *word));
	if (pid)
		LP_TRY(lp_check_process(&checks, (int)pid));
	(is_json ? write_json : write_text)(&checks, &cli->out);
	cli->status = checks.can_trace ? CLI_SUCCESS : CLI_FAILURE;
	return cli_finish(cli);
}

const struct cli_command cli_doctor = {
	.name = "doctor",
	.summary = "say what this machine allows, and what to do about the rest",
	.usage = "[PROGRAM... | -p PID] [--format text|json]",
	.examples = "lineprobe doctor\n"
		    "lineprobe doctor ./server\n"
		    "lineprobe doctor -p 1234 --format json",
	.takes_words = true,
	.takes_workload = true,
	.run = run,
};
