/* lineprobe script: print a capture's hits. */
#include "../flags/input_flags.h"

#include "internal/report/printer.h"

struct script {
	struct lp_printer_options printing;
	struct lp_span_rules *spans;
	struct lp_arena *arena;
};

static struct lp_error *add_fields(void *context, const char *list)
{
	struct script *script = context;
	const char *before = script->printing.fields;

	script->printing.fields = before ? lp_arena_format(script->arena, "%s %s", before, list) : list;
	return NULL;
}

static struct lp_error *add_span(void *context, const char *text)
{
	struct script *script = context;
	char *rest = lp_arena_strdup(script->arena, text);
	struct lp_span_rule rule = { .name = strchr(rest, '=') ? strsep(&rest, "=") : NULL };

	rule.from = strsep(&rest, ",");
	rule.to = strsep(&rest, ",");
	rule.key = rest;
	rule.name = rule.name ?: rule.from;
	if (!rule.to)
		return lp_error_new(LP_USAGE, "--span takes [NAME=]FROM,TO[,KEY], not '%s'", text);
	LP_PUSH(script->spans, rule);
	return NULL;
}

static void add_flags(struct cli *cli, struct script *script)
{
	static const char use_json[] = "--format json prints an object for each hit, which any language can read";
	struct lp_printer_options *printing = &script->printing;
	const struct cli_flag flags[] = {
		{ 0, "format", "FORMAT", "text (the default), json, csv or perfetto", .choices = lp_print_format_names,
		  .number = &printing->format },
		{ 'o', "output", "FILE", "write there instead of standard output", .text = &cli->output_path },
		{ 'F', "fields", "FIELD,...", "the fields of the text; +FIELD adds one and -FIELD removes one",
		  .handle = add_fields, .context = script },
		{ 0, "brief", NULL, "the text of 'trace' instead of perf's", .toggle = &printing->is_brief },
		{ 'G', "hide-call-graph", NULL, "leave stacks out", .toggle = &printing->hide_stacks },
		{ 0, "max-stack", "N", "print at most N addresses of a stack", .number = &printing->max_stack },
		{ 0, "ns", NULL, "times to the nanosecond", .toggle = &printing->nanoseconds },
		{ 0, "reltime", NULL, "times from the first sample", .toggle = &printing->relative_times },
		{ 0, "wall-clock", NULL, "the date and time of each hit", .toggle = &printing->wall_clock },
		{ 0, "limit", "N", "only the first N hits", .number = &printing->limit },
		{ 0, "span", "[NAME=]FROM,TO[,KEY]", "in perfetto, slices from one event's hits to another's",
		  .handle = add_span, .context = script },
		{ 's', "script", "FILE", .unsupported = use_json },
		{ 'g', "gen-script", "LANGUAGE", .unsupported = use_json },
		{ 'D', "dump-raw-trace", .unsupported = "'lineprobe report --stats' counts the records" },
		{ 'f', "force", .unsupported = "leave it out: a capture is read whoever owns it" },
		{ 'a', "all-cpus", .unsupported = "record first, with 'lineprobe record -a'" },
		{ 0, "header", .unsupported = "'lineprobe report --stats' describes a capture" },
		{ 0, "deltatime",
		  .unsupported = "'lineprobe latency -i FILE EVENT EVENT' measures the gaps between hits" },
		{ 0, "itrace", .unsupported = "" },
		{ 0, "show-mmap-events", .unsupported = "" },
		{ 0, "show-task-events", .unsupported = "" },
		{ 0, "show-lost-events", .unsupported = "losses are always reported on standard error" },
	};

	CLI_ADD_FLAGS(cli, flags);
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED_FREE struct lp_span_rules spans = { 0 };
	struct script script = { .printing.spans = &spans, .spans = &spans, .arena = &cli->arena };
	LP_SCOPED(cli_input) input = { 0 };
	LP_SCOPED(lp_analysis) *analysis = NULL;
	LP_SCOPED(lp_printer) *printer = NULL;

	cli_add_input_flags(cli, &input);
	add_flags(cli, &script);
	cli_add_filter_flags(cli, &input, "CcSk");
	cli_add_symbol_flags(cli, &input);
	LP_TRY(cli_parse(cli));
	if (spans.count && script.printing.format != LP_PRINT_PERFETTO)
		return lp_error_new(LP_USAGE, "--span needs --format perfetto");
	LP_TRY(lp_printer_new(&script.printing, &printer));
	input.options.symbols.lines = lp_printer_needs_lines(printer);
	LP_TRY(cli_input_open(cli, &input, &analysis));
	cli_warn_of_losses(cli, analysis);
	LP_TRY(cli_open(cli, CLI_PAGED));
	script.printing.fd = cli->output.fd;
	script.printing.colour = cli->output.colour;
	return lp_analysis_walk(analysis, lp_printer_visitor(printer)) ?: cli_finish(cli);
}

const struct cli_command cli_script = {
	.name = "script",
	.summary = "print a capture's hits, one by one",
	.usage = "[-i FILE] [-F FIELD,...] [--format text|json|csv|perfetto] [FLAG...]",
	.examples = "lineprobe script -i capture\n"
		    "lineprobe script -i capture -F comm,time,event,trace,srcline\n"
		    "lineprobe script -i capture --format json | jq .fields.newsize\n"
		    "lineprobe script -i capture --format perfetto -o trace.json",
	.run = run,
};
