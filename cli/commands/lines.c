/* lineprobe lines: source with each line's execution count. */
#include "../flags/session_flags.h"

#include "internal/session/lines.h"

static void note_missing_source(struct cli *cli, const struct lp_line_counts *counts)
{
	LP_EACH(counted, &counts->listings) {
		const struct lp_listed_line *first = counted->listing.lines.items;

		if (!first->text)
			lp_notice(&cli->notices, LP_NOTE, "the source %s was not found; -s DIR says where it is",
				  first->file);
	}
}

static struct lp_error *count(struct cli *cli, struct cli_session *live, struct lp_line_counts *counts)
{
	if (!live->targets.specs.count)
		return lp_error_hint(lp_error_new(LP_USAGE, "there are no lines to count"),
				     "name a function, a file, or a range such as FUNC:3-9 or file.c:120+20");
	LP_TRY(cli_session_open(cli, live));
	LP_EACH(request, &live->targets.specs)
		LP_TRY(lp_line_counts_add(counts, live->session, request));
	LP_TRY(cli_session_run(cli, live, lp_line_counts_sink(counts), -1));
	cli_warn_of_command_status(cli);
	lp_line_counts_collect(counts);
	return NULL;
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(cli_session) live = { 0 };
	bool is_json = false;
	const struct cli_flag flags[] = {
		{ 0, "format", "FORMAT", "text (the default) or json", .choices = cli_text_or_json,
		  .toggle = &is_json },
		{ 'o', "output", "FILE", "write there instead of standard output", .text = &cli->output_path },
		{ 's', NULL, "DIR", "the same as --source", .text = &live.options.resolve.source_root },
	};

	CLI_ADD_FLAGS(cli, flags);
	cli_add_session_flags(cli, &live, CLI_WITH_RINGS);
	LP_TRY(cli_parse(cli));
	live.options.scope.output_to_stderr = is_json && (!cli->output_path || strcmp(cli->output_path, "-") == 0);

	LP_SCOPED(lp_line_counts) counts = { 0 };

	/* A file that cannot be made should not cost a run, but the pager must wait until the run is over. */
	if (cli->output_path)
		LP_TRY(cli_open(cli, CLI_UNPAGED));
	LP_TRY(count(cli, &live, &counts));
	if (!is_json)
		note_missing_source(cli, &counts);
	LP_TRY(cli_open(cli, CLI_PAGED));

	const struct lp_summary *summary = lp_session_summary(live.session);
	if (is_json)
		lp_line_counts_json(&counts, summary, &cli->out);
	else
		lp_line_counts_text(&counts, summary, cli->output.colour, &cli->out);
	return cli_finish(cli);
}

const struct cli_command cli_lines = {
	.name = "lines",
	.summary = "show source with how often each line ran",
	.usage = "[OPTIONS] FUNC[@SRC][:FROM[-TO|+COUNT]]... (-- COMMAND | -p PID | -a)\n"
		 "[OPTIONS] SRC[:FROM[-TO|+COUNT]]... (-- COMMAND | -p PID | -a)",
	.examples = "lineprobe lines list_resize -- python3.11d job.py\n"
		    "lineprobe lines parser.c:120-180 -p 4242 --for 5s\n"
		    "lineprobe lines --kernel vfs_read -- dd if=/dev/zero of=/dev/null count=100",
	.takes_words = true,
	.takes_workload = true,
	.run = run,
};
