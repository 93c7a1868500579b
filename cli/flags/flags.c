/* The command line, read through a command's table of flags. */
#include "../cli.h"

#include "internal/base/arena.h"
#include "internal/base/string.h"

#include <getopt.h>
#include <limits.h>

/* What getopt_long returns for a long flag: its index, from here on, doubled, and odd for the --no- form. */
enum { WORD = 1, FIRST_LONG = 256 };

const char *const cli_text_or_json[] = { "text", "json", NULL };

struct long_options {
	LP_ITEMS(struct option);
};

void cli_add_flags(struct cli *cli, const struct cli_flag *flags, size_t count)
{
	for (size_t i = 0; i < count; i++)
		LP_PUSH(&cli->flags, flags[i]);
}

static int argument_rule(const struct cli_flag *flag)
{
	if (!flag->value)
		return flag->unsupported ? optional_argument : no_argument;
	return flag->value[0] == '[' ? optional_argument : required_argument;
}

static void build_tables(struct cli *cli, struct lp_text *letters, struct long_options *options)
{
	lp_text_add(letters, "-:");
	LP_EACH(flag, &cli->flags) {
		int rule = argument_rule(flag), code = FIRST_LONG + 2 * (int)(flag - cli->flags.items);

		if (flag->letter) {
			lp_text_char(letters, flag->letter);
			lp_text_repeat(letters, ':', rule);
		}
		if (flag->name)
			LP_PUSH(options, { flag->name, rule, NULL, code });
		if (flag->name && flag->toggle && !flag->choices)
			LP_PUSH(options,
				{ lp_arena_format(&cli->arena, "no-%s", flag->name), no_argument, NULL, code + 1 });
	}
	LP_PUSH(options, { 0 });
}

static const struct cli_flag *flag_for(const struct cli *cli, int code)
{
	if (code >= FIRST_LONG)
		return &cli->flags.items[(code - FIRST_LONG) / 2];
	return LP_FIND(flag, &cli->flags, flag->letter && flag->letter == code);
}

static struct lp_error *parse_number(const struct cli_flag *flag, const char *spelling, const char *value)
{
	uint64_t parsed;

	if (lp_parse_unsigned(value, flag->least, flag->most ?: UINT_MAX, &parsed)) {
		*flag->number = parsed;
		return NULL;
	}
	if (flag->most)
		return lp_error_new(LP_USAGE, "%s takes a number from %u to %u, not '%s'", spelling, flag->least,
				    flag->most, value);
	return lp_error_new(LP_USAGE, "%s takes a whole number up to %u, not '%s'", spelling, UINT_MAX, value);
}

static char *spell(const struct cli_flag *flag, int code)
{
	return code >= FIRST_LONG ? lp_format("--%s", flag->name) : lp_format("-%c", code);
}

static struct lp_error *apply(const struct cli_flag *flag, int code, const char *value)
{
	LP_SCOPED_FREE char *spelling = spell(flag, code);
	unsigned int is_on = code < FIRST_LONG || code % 2 == 0;

	if (flag->unsupported) {
		struct lp_error *err = lp_error_new(LP_USAGE, "perf's %s is not supported", spelling);

		return flag->unsupported[0] ? lp_error_hint(err, "%s", flag->unsupported) : err;
	}
	if (flag->choices)
		LP_TRY(cli_choose(spelling, value, flag->choices, flag->number ?: &is_on));
	else if (flag->number)
		return parse_number(flag, spelling, value);
	if (flag->handle)
		return flag->handle(flag->context, value);
	if (flag->toggle)
		*flag->toggle = is_on;
	else if (flag->text)
		*flag->text = value ?: "";
	else if (flag->list)
		LP_PUSH(flag->list, value);
	return NULL;
}

static struct lp_error *take_word(struct cli *cli, const char *word)
{
	if (!cli->command->takes_words)
		return lp_error_new(LP_USAGE, "unexpected argument '%s'", word);
	LP_PUSH(&cli->words, word);
	return cli->take_word ? cli->take_word(cli->word_context, word) : NULL;
}

static struct lp_error *bad_flag(const struct cli *cli, int code, const char *word)
{
	const struct cli_flag *flag = flag_for(cli, optopt);

	if (!flag && optopt)
		return lp_error_new(LP_USAGE, "the flag -%c is not supported", optopt);
	if (!flag)
		return lp_error_new(LP_USAGE, "the flag %s is not supported, or is ambiguous", word);

	LP_SCOPED_FREE char *spelling = spell(flag, optopt);

	if (code == ':')
		return lp_error_new(LP_USAGE, "%s needs a value: %s", spelling, flag->value);
	return lp_error_new(LP_USAGE, "%s takes no value", spelling);
}

static struct lp_error *parse_words(struct cli *cli, int argc, char **argv)
{
	LP_SCOPED(lp_text) letters = { 0 };
	LP_SCOPED_FREE struct long_options options = { 0 };
	int code;

	build_tables(cli, &letters, &options);
	while ((code = getopt_long(argc, argv, lp_text_string(&letters), options.items, NULL)) != -1) {
		if (code == '?' || code == ':')
			return bad_flag(cli, code, argv[optind - 1]);
		if (code == WORD) {
			LP_TRY(take_word(cli, optarg));
			continue;
		}
		const struct cli_flag *flag = flag_for(cli, code);
		const char *value = optarg;

		/* As in perf, an optional value may also be the next word. */
		if (!value && flag->value && optind < argc && argv[optind][0] != '-')
			value = argv[optind++];
		LP_TRY(apply(flag, code, value));
	}
	if (cli->command->takes_workload && optind < argc)
		cli->workload = argv + optind;
	while (!cli->workload && optind < argc)
		LP_TRY(take_word(cli, argv[optind++]));
	return NULL;
}

static struct lp_error *show_help(void *cli, const char *value)
{
	cli_print_help(cli);
	exit(CLI_SUCCESS);
}

void cli_release(struct cli *cli)
{
	LP_RELEASE(&cli->flags);
	LP_RELEASE(&cli->words);
	LP_RELEASE(&cli->inputs);
	cli_output_release(&cli->output);
	lp_text_release(&cli->out);
	lp_arena_release(&cli->arena);
}

const struct cli_command *cli_find_command(const struct cli *cli)
{
	const struct cli_command *const *command = cli->commands;

	while (*command && strcmp((*command)->name, cli->argv[1]) != 0)
		command++;
	return *command;
}

struct cli cli_within(const struct cli *outer, const struct lp_strings *words, const char *capture)
{
	struct cli cli = { outer->notices,     outer->commands, .argc = (int)words->count + 1,
			   .capture = capture, .output.fd = -1, .verbose = outer->verbose };

	cli.argv = LP_ARENA_ARRAY(&cli.arena, char *, cli.argc + 1);
	cli.argv[0] = outer->argv[0];
	memcpy(cli.argv + 1, words->items, words->count * sizeof(*words->items));
	cli.command = cli_find_command(&cli);
	optind = 0; /* getopt starts anew */
	return cli;
}

struct lp_error *cli_parse(struct cli *cli)
{
	const struct cli_flag common[] = {
		{ 'v', "verbose", NULL, "say more about what is done", .toggle = &cli->verbose },
		{ 'q', "quiet", NULL, "print only data, warnings and errors", .toggle = &cli->quiet },
		{ 'h', "help", NULL, "show this help", .handle = show_help, .context = cli },
	};

	CLI_ADD_FLAGS(cli, common);
	struct lp_error *err = parse_words(cli, cli->argc - 1, cli->argv + 1);

	return err && !err->hint ? lp_error_hint(err, "see 'lineprobe %s --help'", cli->command->name) : err;
}

struct lp_error *cli_choose(const char *flag, const char *value, const char *const *choices, unsigned int *index)
{
	LP_SCOPED(lp_text) known = { 0 };

	for (unsigned int i = 0; choices[i]; i++) {
		if (strcmp(choices[i], value) == 0) {
			*index = i;
			return NULL;
		}
		lp_text_printf(&known, "%s%s", i ? ", " : "", choices[i]);
	}
	return lp_error_hint(lp_error_new(LP_USAGE, "%s does not take '%s'", flag, value), "choose from: %s",
			     lp_text_string(&known));
}
