/* What `report` and `diff` share. */
#include "report_flags.h"

#include <stdio.h>
#include <unistd.h>

enum { AUTO, ALWAYS, NEVER };

static const char *const colour_choices[] = { [AUTO] = "auto", [ALWAYS] = "always", [NEVER] = "never", NULL };

static struct lp_error *take_sort(void *context, const char *keys)
{
	struct lp_report_options *options = context;
	struct lp_text help = { 0 };

	options->sort = keys;
	if (strcmp(keys, "help") != 0)
		return NULL;
	lp_sort_keys_help(&help);
	fputs(lp_text_string(&help), stdout);
	lp_text_release(&help);
	exit(CLI_SUCCESS);
}

void cli_add_table_flags(struct cli *cli, struct cli_table *table)
{
	struct lp_report_options *options = &table->options;
	const struct cli_flag flags[] = {
		{ 's', "sort", "KEY,...", "the columns: sort keys and fields; '-s help' lists the keys",
		  .handle = take_sort, .context = options },
		{ 0, "children", NULL, "count a hit under its callers too (--no-children)",
		  .toggle = &table->children },
		{ 0, "percent-limit", "PERCENT", "hide the rows with a smaller share",
		  .text = &options->percent_limit },
		{ 0, "time-quantum", "TIME", "the slices of the sort key time (100ms)",
		  .text = &options->time_quantum },
		{ 'o', "output", "FILE", "write to FILE", .text = &cli->output_path },
		{ 0, "stdio", .help = "print text, which is the default" },
		{ 0, "stdio-color", "WHEN", "always, never or auto", .choices = colour_choices,
		  .number = &table->colour },
		{ 'f', "force", .help = NULL },
		{ 't', "field-separator", "TEXT", .unsupported = "use --format json" },
		{ 'D', "dump-raw-trace", NULL, .unsupported = "'lineprobe script' prints each hit" },
		{ 'm', "modules", NULL, .unsupported = "modules are always symbolized" },
		{ 0, "percentage", "KIND", .unsupported = "shares are always of the hits that the filters leave" },
	};

	table->cli = cli;
	CLI_ADD_FLAGS(cli, flags);
}

/* The text is the command's out. */
static struct lp_error *show_piece(struct lp_report_outlet *outlet, struct lp_text *text)
{
	struct cli_table *table = (struct cli_table *)outlet;

	return cli_open(table->cli, table->options.format == LP_REPORT_TEXT ? CLI_PAGED : CLI_UNPAGED)
		       ?: cli_flush(table->cli);
}

struct lp_error *cli_table_parse(struct cli *cli, struct cli_table *table)
{
	LP_SCOPED(cli_output) screen = { 0 };

	table->outlet.write = show_piece;
	LP_TRY(cli_parse(cli));
	LP_TRY(cli_output_open(cli, NULL, CLI_UNPAGED, &screen));
	table->options.colour =
		table->colour == ALWAYS || (table->colour == AUTO && !cli->output_path && screen.colour);
	table->options.analysis = table->input.options;
	table->options.no_children = !table->children;
	table->options.quiet = cli->quiet;
	if (table->options.format == LP_REPORT_PPROF && !cli->output_path && isatty(STDOUT_FILENO))
		return lp_error_hint(lp_error_new(LP_USAGE, "a pprof profile is not text"), "add -o profile.pb.gz");
	return NULL;
}

struct lp_error *cli_table_show(struct cli_table *table)
{
	return show_piece(&table->outlet, &table->cli->out) ?: cli_finish(table->cli);
}
