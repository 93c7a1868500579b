/* lineprobe report: a capture's hits, counted into a table. */
#include "../flags/report_flags.h"

/* The flags that choose a mode or add to -g. */
struct choices {
	bool branches, branch_history, memory, inverted;
	const char *call_graph;
};

static void add_unsupported_flags(struct cli *cli)
{
	static const struct cli_flag flags[] = {
		{ 0, "tui", NULL, .unsupported = "--format html makes a report to explore in a browser" },
		{ 0, "gtk", NULL, .unsupported = "--format html makes a report to explore in a browser" },
		{ 0, "hierarchy", NULL, .unsupported = "--format svg or html nests the sort keys" },
		{ 'F', "fields", "KEY,...", .unsupported = "use -s, with -n and --show-total-period" },
		{ 'w', "column-widths", "N,...", .unsupported = "columns are as wide as their contents" },
		{ 'T', NULL, NULL, .unsupported = "use -s pid,tid" },
		{ 'U', "hide-unresolved", NULL, .unsupported = "choose hits with --dsos or --symbols" },
		{ 0, "symbol-filter", "TEXT", .unsupported = "use --symbols" },
		{ 0, "group", NULL, .unsupported = "each event has a table of its own" },
		{ 0, "header", NULL, .unsupported = "--stats has the totals" },
		{ 0, "header-only", NULL, .unsupported = "--stats has the totals" },
		{ 0, "full-source-path", NULL, .unsupported = "a path is shown as far as tells files apart" },
		{ 0, "ignore-callees", "REGEX", .unsupported = "-p groups hits by a caller" },
		{ 0, "total-cycles", NULL, .unsupported = "use -b -s srcline_from,cycles" },
		{ 0, "tasks", NULL, .unsupported = "use -s pid,tid,comm" },
		{ 0, "itrace", NULL, .unsupported = "decode the trace with 'perf inject --itrace' first" },
	};

	CLI_ADD_FLAGS(cli, flags);
}

static void add_flags(struct cli *cli, struct cli_table *table, struct choices *choices)
{
	struct lp_report_options *options = &table->options;
	const struct cli_flag flags[] = {
		{ 0, "format", "FORMAT", "text, json, folded, svg, pprof or html", .choices = lp_report_format_names,
		  .number = &table->options.format },
		{ 'n', "show-nr-samples", NULL, "add a column of counts", .toggle = &options->show_samples },
		{ 0, "show-total-period", NULL, "add a column of periods", .toggle = &options->show_period },
		{ 'g', "call-graph", "[WORD,...]",
		  "graph|fractal|flat|folded|none, THRESHOLD, caller|callee, function|address",
		  .text = &choices->call_graph },
		{ 'G', "inverted", NULL, "the same as -g caller", .toggle = &choices->inverted },
		{ 0, "max-stack", "N", "use the innermost N addresses of each stack", .number = &options->max_stack },
		{ 'p', "parent", "REGEX", "add a column for the innermost caller that matches",
		  .text = &options->parent },
		{ 'x', "exclude-other", NULL, "show only the hits that have such a caller",
		  .toggle = &options->exclude_other },
		{ 'b', "branch-stack", NULL, "count the recorded branches", .toggle = &choices->branches },
		{ 0, "branch-history", NULL, "put the last branches in the call graphs",
		  .toggle = &choices->branch_history },
		{ 0, "mem-mode", NULL, "report on memory accesses, by their weight", .toggle = &choices->memory },
		{ 0, "stats", NULL, "print only the counts of hits, losses and records", .toggle = &options->stats },
		{ 0, "source", "DIR", "for html: folders of source, or OLD=NEW prefixes, with colons",
		  .text = &options->source_folder },
	};

	cli_add_input_flags(cli, &table->input);
	cli_add_table_flags(cli, table);
	CLI_ADD_FLAGS(cli, flags);
	cli_add_filter_flags(cli, &table->input, "CcdSk");
	cli_add_symbol_flags(cli, &table->input);
	add_unsupported_flags(cli);
}

static struct lp_error *parse(struct cli *cli, struct cli_table *table)
{
	struct lp_report_options *options = &table->options;
	struct choices choices = { 0 };

	table->children = true;
	add_flags(cli, table, &choices);
	LP_TRY(cli_table_parse(cli, table));
	if (choices.memory && (choices.branches || choices.branch_history))
		return lp_error_new(LP_USAGE, "--mem-mode does not go with -b or --branch-history");
	if (choices.branch_history)
		options->mode = LP_MODE_BRANCH_HISTORY;
	else if (choices.branches || choices.memory)
		options->mode = choices.memory ? LP_MODE_MEMORY : LP_MODE_BRANCHES;

	options->call_graph = choices.inverted ? lp_arena_format(&cli->arena, "%s,caller", choices.call_graph ?: "")
					       : choices.call_graph;
	return lp_report_check(options, NULL);
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(cli_table) table = { 0 };

	LP_TRY(parse(cli, &table));
	if (table.options.source_folder && table.options.format != LP_REPORT_HTML)
		lp_notice(&cli->notices, LP_WARNING,
			  "--source takes a folder, here '%s', and only --format html uses it",
			  table.options.source_folder);
	table.options.outlet = &table.outlet;
	LP_TRY(lp_report(cli_input_paths(cli, &table.input), &table.options, &cli->out));
	return cli_table_show(&table);
}

static struct lp_error *check(struct cli *cli, const struct lp_events *events)
{
	LP_SCOPED(cli_table) table = { 0 };

	LP_TRY(parse(cli, &table));
	/* With -i it reads other captures too, whose events are not known. */
	return lp_report_check(&table.options, table.input.paths.count ? NULL : events);
}

const struct cli_command cli_report = {
	.name = "report",
	.summary = "count a capture's hits by function, line, value or caller",
	.usage = "[-i FILE]... [-s KEY,...] [FLAG...]",
	.examples = "lineprobe report -i capture -n -s sym,srcline,newsize\n"
		    "lineprobe report --no-children -g folded,callee,address\n"
		    "lineprobe report -i web1.data -i web2.data -s host,sym\n"
		    "lineprobe report --format html -o report.html",
	.run = run,
	.check = check,
};
