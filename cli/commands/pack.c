/* lineprobe pack: a capture that needs no other file. */
#include "../flags/input_flags.h"

#include "internal/report/pack.h"

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(cli_input) input = { 0 };
	const char *source_search = NULL;
	const struct cli_flag flags[] = {
		{ 'o', "output", "FILE", "the packed capture; - for standard output", .text = &cli->output_path },
		{ 's', "source", "PATH", "where the source is: folders and OLD=NEW prefixes, with colons between",
		  .text = &source_search },
	};

	cli_add_input_flags(cli, &input);
	CLI_ADD_FLAGS(cli, flags);
	cli_add_symbol_flags(cli, &input);
	LP_TRY(cli_parse(cli));
	if (!cli->output_path)
		return lp_error_new(LP_USAGE, "name the packed capture with -o FILE");
	if (input.paths.count > 1)
		return lp_error_hint(lp_error_new(LP_USAGE, "pack takes one capture"),
				     "pack each, and give them all to report");
	if (!input.options.symbols.inlines)
		return lp_error_hint(lp_error_new(LP_USAGE, "a packed capture always has its inline frames"),
				     "give --no-inline to report instead");

	LP_SCOPED(lp_analysis) *analysis = NULL;
	struct lp_pack_summary summary;

	input.options.symbols.lines = true;
	LP_TRY(cli_input_open(cli, &input, &analysis));
	LP_TRY(cli_open(cli, CLI_CAPTURE));
	LP_TRY(lp_pack(analysis, source_search, cli->output.fd, &summary));
	LP_TRY(cli_finish(cli));
	lp_notice(&cli->notices, LP_NOTE,
		  "packed %s (addresses: %zu, binaries: %zu, source lines: %zu, source files: %zu, %zu kB added)",
		  cli->output_path, summary.address_count, summary.binary_count, summary.line_count,
		  summary.source_count, (summary.added_size + 999) / 1000);
	return NULL;
}

const struct cli_command cli_pack = {
	.name = "pack",
	.summary = "make a capture that reports the same on any machine",
	.usage = "[-i FILE] -o FILE [-s SOURCE]",
	.examples = "lineprobe pack -i perf.data -o travel.data\n"
		    "lineprobe pack -o travel.data -s ~/src/cpython --symfs /srv/image",
	.run = run,
};
