/* The entry point: finds the command and runs it. */
#include "cli.h"

#include "internal/base/string.h"

#include <stdio.h>

/* A row of the table of commands, which declares what it names. */
#define COMMAND(name)                                       \
	({                                                  \
		extern const struct cli_command cli_##name; \
		&cli_##name;                                \
	})

static void print_overview(const struct cli_command *const *commands, FILE *out)
{
	fputs("lineprobe: printf debugging without the rebuild\n\n"
	      "usage: lineprobe COMMAND [FLAG...]\n\n"
	      "commands:\n",
	      out);
	for (size_t i = 0; commands[i]; i++)
		fprintf(out, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\nexamples:\n"
	      "  lineprobe trace 'list_resize:12 newsize self->allocated' -- python3.11d job.py\n"
	      "  lineprobe record --kernel 'vfs_read:4 count' -- dd if=/dev/zero of=/dev/null count=3\n"
	      "\n'lineprobe COMMAND --help' has each command's flags and examples.\n"
	      "The manual: man lineprobe, and man lineprobe-specs for what goes between the quotes.\n",
	      out);
}

static struct lp_error *run_command(struct cli *cli)
{
	cli->command = cli_find_command(cli);
	if (cli->command)
		return cli->command->run(cli);
	return lp_error_hint(lp_error_new(LP_USAGE, "there is no command '%s'", cli->argv[1]),
			     "'lineprobe --help' lists the commands");
}

static bool is_any(const char *word, const char *first, const char *second)
{
	return strcmp(word, first) == 0 || strcmp(word, second) == 0;
}

/* Without quotes the shell splits a spec, and its arguments are then taken for points. */
static struct lp_error *hint_quotes(const struct cli *cli, struct lp_error *err)
{
	const struct lp_strings *words = &cli->words;
	LP_SCOPED(lp_text) whole = { 0 };
	bool is_later_word = false;

	if (!err || !err->subject || !cli->take_word)
		return err;
	LP_EACH(word, words) {
		if (strpbrk(*word, " \t"))
			return err;
		is_later_word |= word > words->items && strcmp(*word, err->subject) == 0;
		lp_text_printf(&whole, "%s%s%s", whole.size ? " " : "", *word, lp_ends_with(*word, "-") ? ">..." : "");
	}
	if (!is_later_word)
		return err;
	LP_SCOPED_FREE char *others = LP_TAKE(err->hint);

	lp_error_hint(err, "each word is a spec; if these are one, quote them together: '%s'", lp_text_string(&whole));
	return others ? lp_error_hint(err, "%s", others) : err;
}

int main(int argc, char **argv)
{
	/* In the order of --help. */
	const struct cli_command *const commands[] = {
		COMMAND(trace),	  COMMAND(steps), COMMAND(record),   COMMAND(script),
		COMMAND(report),  COMMAND(probe), COMMAND(lines),    COMMAND(hist),
		COMMAND(latency), COMMAND(run),	  COMMAND(annotate), COMMAND(diff),
		COMMAND(pack),	  COMMAND(dap),	  COMMAND(doctor),   NULL,
	};

	if (argc < 2) {
		print_overview(commands, stderr);
		return CLI_BAD_USAGE;
	}
	if (is_any(argv[1], "--version", "version")) {
		puts("lineprobe " LP_VERSION);
		return CLI_SUCCESS;
	}
	if (argc > 2 && strcmp(argv[1], "help") == 0) {
		argv[1] = argv[2];
		argv[2] = "--help";
	} else if (is_any(argv[1], "--help", "-h") || strcmp(argv[1], "help") == 0) {
		print_overview(commands, stdout);
		return CLI_SUCCESS;
	}

	cli_explain_fatal_signals();
	struct cli cli = { cli_notices(), commands, .argc = argc, .argv = argv, .output.fd = -1 };
	struct lp_error *err = hint_quotes(&cli, run_command(&cli));

	cli_release(&cli);
	return err ? cli_fail(err) : cli.status;
}
