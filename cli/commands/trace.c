/* lineprobe trace: hits are printed as they come. */
#include "../flags/session_flags.h"

#include "internal/report/printer.h"
#include "internal/session/session.h"

/* Symbols come from the vmlinux that the specs were given, if any. */
static const char *vmlinux_of(const struct lp_spec_requests *specs)
{
	LP_EACH(spec, specs)
		if (spec->target.vmlinux)
			return spec->target.vmlinux;
	return NULL;
}

static struct lp_error *print_hits(struct cli *cli, struct cli_session *live, const struct lp_printer_options *printing)
{
	LP_SCOPED(lp_printer) *printer = NULL;
	LP_SCOPED(lp_analysis) *analysis = NULL;
	struct lp_sink *sink;

	LP_TRY(lp_printer_new(printing, &printer));
	struct lp_analysis_options options = {
		.symbols = { .vmlinux = vmlinux_of(&live->targets.specs),
			     .lines = lp_printer_needs_lines(printer),
			     .inlines = true },
		.notices = &cli->notices,
	};

	LP_TRY(lp_analysis_live(&options, lp_printer_visitor(printer), &analysis, &sink));

	/* Printing stalls while it reads a file's DWARF for the first time, and whenever the reader does. */
	LP_SCOPED(lp_sink) *queue = lp_queue_sink_new(sink);

	return cli_session_run(cli, live, queue, -1);
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(cli_session) live = { 0 };
	LP_SCOPED_FREE struct lp_strings events = { 0 };
	struct lp_printer_options printing = { 0 };
	const char *path = NULL;
	const struct cli_flag flags[] = {
		{ 'e', "event", "EVENT,...", "also print these lasting probes or tracepoints", .list = &events },
		{ 'o', "output", "FILE", "print to this file", .text = &path },
		{ 0, "format", "FORMAT", "text, json, csv or perfetto", .choices = lp_print_format_names,
		  .number = &printing.format },
		{ 'F', "fields", "LIST", "print these fields, as 'lineprobe script' does", .text = &printing.fields },
		{ 0, "ns", NULL, "print times to the nanosecond", .toggle = &printing.nanoseconds },
		{ 0, "wall-clock", NULL, "print the date and time of each hit", .toggle = &printing.wall_clock },
		{ 0, "max-stack", "N", "print at most this many frames of each stack", .number = &printing.max_stack },
	};

	CLI_ADD_FLAGS(cli, flags);
	cli_add_session_flags(cli, &live, CLI_WITH_STACKS);
	LP_TRY(cli_parse(cli));
	if (!live.targets.specs.count && !events.count)
		return lp_error_hint(lp_error_new(LP_USAGE, "there is no spec"),
				     "name a function or a line, and what to print there: 'parse:12 length'");
	live.options.scope.output_to_stderr = printing.format != LP_PRINT_TEXT && (!path || strcmp(path, "-") == 0);
	LP_TRY(cli_session_open(cli, &live));
	LP_TRY(lp_session_add_specs(live.session, &live.targets.specs));
	LP_EACH(names, &events)
		LP_TRY(lp_session_add_events(live.session, *names, NULL));
	LP_TRY(cli_output_open(cli, path, CLI_UNPAGED, &live.output));
	printing.fd = live.output.fd;
	printing.colour = live.output.colour;
	printing.is_brief = !printing.fields;
	return print_hits(cli, &live, &printing);
}

const struct cli_command cli_trace = {
	.name = "trace",
	.summary = "print hits as they come",
	.usage = "[FLAG...] SPEC... -- COMMAND\n"
		 "[FLAG...] SPEC... -p PID | -a",
	.examples = "lineprobe trace 'list_resize:12 newsize self->allocated' -- python3.11d job.py\n"
		    "lineprobe trace 'serve r->id if r->size > r->limit' 'serve%return $retval' -p 1234 --for 5s\n"
		    "lineprobe trace -g --format json -x libc.so.6 'malloc bytes' -- ./server\n"
		    "lineprobe trace --kernel 'do_sys_openat2 filename:ustring' -a",
	.takes_words = true,
	.takes_workload = true,
	.run = run,
};
