/* lineprobe run: a saved session, with expectations. */
#include "../flags/session_flags.h"

#include "internal/base/file.h"
#include "internal/base/system.h"
#include "internal/session/outcome.h"

#include <errno.h>

enum format { FORMAT_TEXT, FORMAT_JSON, FORMAT_JUNIT };

static const char *const format_names[] = { "text", "json", "junit", NULL };
static void (*const views[])(const struct lp_outcome *, struct lp_text *) = { lp_outcome_text, lp_outcome_json,
									      lp_outcome_junit };

struct job {
	const char *path, *capture, *baseline_path, *junit_path;
	unsigned int format;
	bool only_checks, has_no_baseline;
	struct lp_strings settings;

	struct lp_session_file file;
	struct cli_session live;
	struct lp_measurements *baseline;
	struct cli_output junit;
};

static void job_release(struct job *job)
{
	cli_output_release(&job->junit);
	lp_measurements_free(job->baseline);
	cli_session_release(&job->live);
	lp_session_file_release(&job->file);
	LP_RELEASE(&job->settings);
}
LP_DEFINE_SCOPED_VALUE(job)

static struct lp_error *take_word(void *context, const char *word)
{
	struct job *job = context;

	if (job->path)
		LP_PUSH(&job->settings, word);
	else
		job->path = word;
	return NULL;
}

static struct lp_error *parse_flags(struct cli *cli, struct job *job)
{
	const struct cli_flag flags[] = {
		{ 0, "check", NULL, "resolve the probes and check the file, but run nothing",
		  .toggle = &job->only_checks },
		{ 'D', "set", "NAME=VALUE", "the value of ${NAME}; it may also just follow the file",
		  .list = &job->settings },
		{ 'o', "output", "FILE", "keep the capture, as a later baseline or for reports",
		  .text = &job->capture },
		{ 0, "baseline", "FILE", "the earlier capture that 'baseline' means in expectations",
		  .text = &job->baseline_path },
		{ 0, "no-baseline", NULL, "leave out the expectations that need one", .toggle = &job->has_no_baseline },
		{ 0, "format", "FORMAT", "text, json or junit", .choices = format_names, .number = &job->format },
		{ 0, "junit", "FILE", "also write the results to this file as JUnit XML", .text = &job->junit_path },
	};

	CLI_ADD_FLAGS(cli, flags);
	cli_add_scope_flags(cli, &job->live, CLI_WITH_STACKS);
	cli->take_word = take_word;
	cli->word_context = job;
	LP_TRY(cli_parse(cli));
	if (!job->path)
		return lp_error_hint(lp_error_new(LP_USAGE, "there is no session file"), "see 'lineprobe run --help'");
	if (job->capture && strcmp(job->capture, "-") == 0)
		return lp_error_new(LP_USAGE, "standard output is for the results, so -o needs a file");
	if (job->capture && job->junit_path && strcmp(job->capture, job->junit_path) == 0)
		return lp_error_new(LP_USAGE, "-o and --junit name the same file");
	return NULL;
}

/* The command line wins over the file. */
static struct lp_error *open_session(struct cli *cli, struct job *job)
{
	struct lp_session_options *ours = &job->live.options, *saved = &job->file.options;

	if (!cli_session_has_scope(cli, &job->live)) {
		ours->scope.command = saved->scope.command;
		ours->scope.system_wide = saved->scope.system_wide;
		LP_APPEND(&ours->scope.pids, &saved->scope.pids);
		LP_APPEND(&job->live.processes, &job->file.process_names);
	}
	ours->scope.duration_ns = ours->scope.duration_ns ?: saved->scope.duration_ns;
	job->live.limit = saved->scope.hit_limit = job->live.limit ?: saved->scope.hit_limit;
	ours->scope.output_to_stderr = job->format != FORMAT_TEXT;
	ours->stacks = ours->stacks ?: saved->stacks;
	ours->resolve.source_root = ours->resolve.source_root ?: saved->resolve.source_root;
	saved->resolve = ours->resolve;
	if (!cli_session_has_scope(cli, &job->live) && !job->only_checks)
		return lp_error_hint(lp_error_new(LP_USAGE, "%s says nothing about what to trace", job->path),
				     "add a 'run COMMAND' or 'pid PID' line, or give -- COMMAND or -p PID");
	job->live.is_dry = job->only_checks;
	LP_TRY(cli_session_open(cli, &job->live));
	saved->scope.command = ours->scope.command;
	return NULL;
}

static struct lp_error *read_baseline(struct cli *cli, struct job *job)
{
	if (job->baseline_path)
		return lp_error_prefix(lp_measure(&job->file, job->baseline_path, true, &cli->notices, &job->baseline),
				       "the baseline %s", job->baseline_path);
	LP_EACH(expectation, &job->file.expectations)
		if (expectation->uses_baseline && !job->only_checks && !job->has_no_baseline)
			return lp_error_hint(
				lp_error_in_file(lp_error_new(LP_USAGE, "this needs a baseline"), expectation->place),
				"give --baseline FILE; 'lineprobe run -o FILE --no-baseline' makes the first one");
	return NULL;
}

static struct lp_error *check_reports(struct cli *cli, const struct job *job)
{
	LP_SCOPED_FREE struct lp_events events = { 0 };

	LP_EACH(probe, &job->file.probes) {
		const struct lp_catalog_probe *known = probe->plan->catalog.probes.items[0];
		struct lp_event event = { .name = known->name,
					  .field_names = known->field_names,
					  .field_count = known->field_count };

		LP_PUSH(&events, lp_arena_copy(&cli->arena, &event, sizeof(event)));
	}
	LP_EACH(report, &job->file.reports) {
		LP_SCOPED(cli) inner = cli_within(cli, &report->words, "");

		if (inner.command->check)
			LP_TRY(lp_error_in_file(inner.command->check(&inner, &events), report->place));
	}
	return NULL;
}

static struct lp_error *run_reports(struct cli *cli, const struct job *job, const char *capture,
				    struct lp_outcome *outcome)
{
	LP_EACH(report, &job->file.reports) {
		LP_SCOPED(cli) inner = cli_within(cli, &report->words, capture);

		LP_TRY(lp_error_in_file(inner.command->run(&inner), report->place));
		LP_PUSH(&outcome->reports, lp_arena_strdup(&outcome->arena, lp_text_string(&inner.out)));
	}
	return NULL;
}

static struct lp_error *present(struct cli *cli, struct job *job, const struct lp_outcome *outcome)
{
	cli->status = outcome->workload_failure ? CLI_WORKLOAD_FAILED
		      : outcome->failure_count	? CLI_EXPECTATION_FAILED
						: CLI_SUCCESS;
	if (job->junit_path) {
		lp_outcome_junit(outcome, &cli->out);
		LP_TRY(lp_text_flush(&cli->out, job->junit.fd) ?: cli_output_commit(&job->junit));
	}
	views[job->format](outcome, &cli->out);
	LP_SCOPED(lp_error) *err = cli_flush(cli);

	/* A reader that left early must not turn a failure into a success. */
	return err && err->system_errno != EPIPE ? LP_TAKE(err) : NULL;
}

static struct lp_error *judge(struct cli *cli, struct job *job, const char *capture)
{
	LP_SCOPED(lp_outcome) outcome = { .file = &job->file, .summary = lp_session_summary(job->live.session) };

	LP_TRY(lp_measure(&job->file, capture, false, &cli->notices, &outcome.now));
	lp_outcome_judge(&outcome, job->baseline);
	LP_SCOPED(lp_error) *report_failure = run_reports(cli, job, capture, &outcome);

	LP_TRY(present(cli, job, &outcome));
	return LP_TAKE(report_failure);
}

static struct lp_error *run_without_keeping(struct cli *cli, struct job *job)
{
	const char *folder = lp_temporary_folder();
	LP_SCOPED_FD int fd = lp_temporary_file();

	if (fd < 0)
		return lp_error_hint(lp_error_system(errno, "cannot make a capture in %s", folder),
				     "set TMPDIR, or give -o FILE");
	LP_SCOPED_FREE char *capture = lp_format("/proc/self/fd/%d", fd);

	struct lp_error *err = cli_session_run(cli, &job->live, NULL, fd);

	if (err && err->system_errno == ENOSPC)
		return lp_error_hint(err, "the capture was in %s; set TMPDIR, or give -o FILE", folder);
	return err ?: judge(cli, job, capture);
}

static struct lp_error *open_junit(struct cli *cli, struct job *job)
{
	LP_PUSH(&cli->inputs, job->path);
	for (char *const *word = job->file.options.scope.command; word && *word; word++)
		LP_PUSH(&cli->inputs, *word);
	return job->junit_path ? cli_output_open(cli, job->junit_path, CLI_UNPAGED, &job->junit) : NULL;
}

static struct lp_error *prepare(struct cli *cli, struct job *job)
{
	LP_TRY(parse_flags(cli, job));
	LP_TRY(lp_session_file_read(job->path, &job->settings, &job->file));
	LP_TRY(open_junit(cli, job));
	LP_TRY(open_session(cli, job));
	LP_TRY(lp_session_file_resolve(&job->file, job->live.session));
	LP_TRY(check_reports(cli, job));
	return read_baseline(cli, job);
}

static struct lp_error *carry_out(struct cli *cli, struct job *job)
{
	if (job->only_checks) {
		(job->format == FORMAT_JSON ? lp_resolved_file_json : lp_resolved_file_text)(&job->file, &cli->out);
		return cli_flush(cli);
	}
	if (!job->capture)
		return run_without_keeping(cli, job);
	LP_TRY(cli_session_record(cli, &job->live, NULL, job->capture));
	return judge(cli, job, job->capture);
}

/* CI still gets its JSON or JUnit file. */
static struct lp_error *present_failed_start(struct cli *cli, struct job *job, struct lp_error *failure)
{
	LP_SCOPED(lp_outcome) outcome = { .file = &job->file, .summary = lp_session_summary(job->live.session) };

	outcome.workload_failure = lp_arena_strdup(&outcome.arena, failure->message);
	cli_fail(failure);
	return present(cli, job, &outcome);
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(job) job = { 0 };
	struct lp_error *err = prepare(cli, &job) ?: carry_out(cli, &job);

	if (!err || job.only_checks || !job.live.session || !lp_session_summary(job.live.session)->command_cannot_run)
		return err;
	return present_failed_start(cli, &job, err);
}

const struct cli_command cli_run = {
	.name = "run",
	.summary = "run a saved session and check its expectations",
	.usage = "[FLAG...] FILE.probes [NAME=VALUE...] [-- COMMAND]",
	.examples = "lineprobe run resize.probes\n"
		    "lineprobe run --check resize.probes\n"
		    "lineprobe run resize.probes limit=8192 --junit results.xml\n"
		    "lineprobe run resize.probes --baseline main.data -o branch.data",
	.takes_words = true,
	.takes_workload = true,
	.run = run,
};
