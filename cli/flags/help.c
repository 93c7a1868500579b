/* A command's --help. */
#include "../cli.h"

#include <stdio.h>

enum { HELP_COLUMN = 30 };

static void print_lines(const char *first_prefix, const char *prefix, const char *lines)
{
	for (const char *lead = first_prefix; *lines; lead = prefix) {
		size_t length = strcspn(lines, "\n");

		printf("%s%.*s\n", length ? lead : "", (int)length, lines);
		lines += length + (lines[length] == '\n');
	}
}

static void print_flag(const struct cli_flag *flag)
{
	int width = flag->letter ? printf("  -%c%s", flag->letter, flag->name ? ", " : "") : printf("      ");

	if (flag->name)
		width += printf("--%s", flag->name);
	if (flag->value)
		width += printf(" %s", flag->value);
	if (width >= HELP_COLUMN) {
		putchar('\n');
		width = 0;
	}
	printf("%*s%s\n", HELP_COLUMN - width, "", flag->help);
}

void cli_print_help(const struct cli *cli)
{
	const struct cli_command *command = cli->command;
	LP_SCOPED_FREE char *usage = lp_format("usage: lineprobe %s ", command->name);
	LP_SCOPED_FREE char *more_usage = lp_format("   or: lineprobe %s ", command->name);

	printf("lineprobe %s: %s\n\n", command->name, command->summary);
	print_lines(usage, more_usage, command->usage);
	printf("\nflags:\n");
	LP_EACH(flag, &cli->flags)
		if (flag->help)
			print_flag(flag);
	printf("\nexamples:\n");
	print_lines("  ", "  ", command->examples);
	printf("\nThe manual: man lineprobe-%s\n", command->name);
}
