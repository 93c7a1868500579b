/* lineprobe annotate: hits on source lines and instructions. */
#include "../flags/input_flags.h"

#include "internal/report/annotate.h"

#include <unistd.h>

/* In perf, -s takes the function and --source takes nothing. */
static void doubt_source(struct cli *cli, const char *search)
{
	if (search && !strpbrk(search, ":=") && access(search, F_OK) < 0)
		lp_notice(
			&cli->notices, LP_WARNING,
			"there is no folder '%s' to look for source in\nunlike perf's, -s and --source name a folder; the function is a plain word",
			search);
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(cli_input) input = { 0 };
	struct lp_annotate_options options = { .notices = &cli->notices };
	const struct cli_flag flags[] = {
		{ 0, "asm", NULL, "show instructions, with their source lines", .toggle = &options.with_instructions },
		{ 's', "source", "PATH", "where the source is: folders and OLD=NEW prefixes, with colons between",
		  .text = &options.source_search },
		{ 0, "symbol", "FUNC", NULL, .text = &options.function },
		{ 0, "format", "FORMAT", "text or json", .choices = cli_text_or_json, .toggle = &options.as_json },
		{ 'o', "output", "FILE", "write there, not to standard output", .text = &cli->output_path },
		{ 0, "stdio", .help = NULL },
		{ 0, "stdio2", .unsupported = "the output is always plain text" },
		{ 0, "tui", .unsupported = "use report --format html" },
		{ 0, "gtk", .unsupported = "use report --format html" },
		{ 0, "objdump", "PATH", .unsupported = "instructions are decoded in process, with --asm" },
		{ 'M', "disassembler-style", "STYLE", .unsupported = "instructions are in AT&T syntax" },
		{ 0, "prefix", "FOLDER", .unsupported = "use -s FOLDER, or -s OLD=NEW" },
		{ 0, "prefix-strip", "N", .unsupported = "use -s FOLDER, or -s OLD=NEW" },
		{ 'l', "print-line", .unsupported = "source lines are always shown" },
	};

	cli_add_input_flags(cli, &input);
	CLI_ADD_FLAGS(cli, flags);
	cli_add_symbol_flags(cli, &input);
	cli_add_filter_flags(cli, &input, "Cdk");
	LP_TRY(cli_parse(cli));
	if (cli->words.count + !!options.function > 1)
		return lp_error_hint(lp_error_new(LP_USAGE, "annotate takes one function"),
				     "use a glob, or none for all");
	options.function = cli->words.count ? cli->words.items[0] : options.function;
	input.options.symbols.lines = true;
	doubt_source(cli, options.source_search);

	LP_SCOPED(lp_analysis) *analysis = NULL;

	LP_TRY(cli_input_open(cli, &input, &analysis));
	LP_TRY(cli_open(cli, CLI_PAGED));
	options.colour = cli->output.colour;
	return lp_annotate(analysis, &options, &cli->out) ?: cli_finish(cli);
}

const struct cli_command cli_annotate = {
	.name = "annotate",
	.summary = "show a capture's hits and values on source lines or instructions",
	.usage = "[-i FILE] [--asm] [-s SOURCE] [FUNC]",
	.examples = "lineprobe annotate -i perf.data list_resize\n"
		    "lineprobe annotate --asm vfs_read\n"
		    "lineprobe annotate -s /build/app=$HOME/src/app 'shop::Cart::*'",
	.takes_words = true,
	.run = run,
};
