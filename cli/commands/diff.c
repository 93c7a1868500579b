/* lineprobe diff: two captures, row against row. */
#include "../flags/report_flags.h"

#include <ctype.h>

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(cli_table) table = { .options.sort = "sym" };
	const struct cli_flag flags[] = {
		{ 0, "format", "FORMAT", "text or json", .choices = cli_text_or_json, .number = &table.options.format },
		{ 0, "parent", "REGEX", "add a column for the innermost caller that matches",
		  .text = &table.options.parent },
		{ 'C', NULL, "COMM,...", NULL, .text = &table.input.options.filter.comms },
		{ 'c', "compute", "KIND", .unsupported = "counts, their change and both shares are always shown" },
		{ 'p', "period", NULL, .unsupported = "the counts are hits, and the shares are of periods" },
		{ 'b', "baseline-only", NULL, .unsupported = "rows that are new have an old count of 0" },
		{ 'F', "formula", NULL, .unsupported = "" },
	};

	cli_add_table_flags(cli, &table);
	CLI_ADD_FLAGS(cli, flags);
	cli_add_filter_flags(cli, &table.input, "dS");
	cli_add_symbol_flags(cli, &table.input);
	LP_TRY(cli_table_parse(cli, &table));
	if (cli->output_path && strlen(cli->output_path) == 1 && isdigit((unsigned char)cli->output_path[0]))
		lp_notice(&cli->notices, LP_WARNING,
			  "perf's -o COLUMN is not supported: -o names the output, so it goes to the file ./%s",
			  cli->output_path);
	if (cli->words.count > 2)
		return lp_error_new(LP_USAGE, "diff compares two captures, not %zu", cli->words.count);

	const char *old = cli->words.count ? cli->words.items[0] : "perf.data.old";
	const char *new = cli->words.count == 2 ? cli->words.items[1] : "perf.data";

	LP_TRY(lp_diff(old, new, &table.options, &cli->out));
	return cli_table_show(&table);
}

const struct cli_command cli_diff = {
	.name = "diff",
	.summary = "compare the hits of two captures",
	.usage = "[-s KEY,...] [FLAG...] [OLD [NEW]]",
	.examples = "lineprobe diff                          (perf.data.old against perf.data)\n"
		    "lineprobe diff before.data after.data -s sym,srcline\n"
		    "lineprobe diff before.data after.data -s newsize --format json",
	.takes_words = true,
	.run = run,
};
