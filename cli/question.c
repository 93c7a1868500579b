/* What `hist` and `latency` share: a question that is put to a running program, or to a capture. */
#include "question.h"

#include <ctype.h>

struct lp_error *cli_question_parse(struct cli *cli, struct cli_question *question)
{
	const struct cli_flag flags[] = {
		{ 0, "format", "FORMAT", "text (the default) or json", .text = &question->format },
		{ 'o', "output", "FILE", "write there instead of standard output", .text = &question->output_path },
	};

	CLI_ADD_FLAGS(cli, flags);
	cli_add_session_flags(cli, &question->live, CLI_WITH_STACKS);
	cli_add_input_flags(cli, &question->input);
	cli_add_filter_flags(cli, &question->input, "");
	cli_add_symbol_flags(cli, &question->input);
	LP_TRY(cli_parse(cli));
	LP_TRY(cli_choose_text_or_json(question->format, &question->is_json));
	LP_TRY(cli_output_open(cli, question->output_path, CLI_UNPAGED, &question->output));
	question->live.options.scope.output_to_stderr = question->is_json && !question->output.file;
	question->input.options.symbols.lines = true;
	return NULL;
}

struct lp_error *cli_question_open_capture(struct cli *cli, struct cli_question *question)
{
	const struct lp_session_options *options = &question->live.options;
	struct lp_filter_options *filter = &question->input.options.filter;

	if (cli->workload || options->scope.system_wide || options->scope.duration_ns || options->scope.user)
		return lp_error_new(LP_USAGE, "-i reads a capture, so it takes no command, -a, --for or --user");
	LP_EACH(pid, &options->scope.pids)
		filter->pids = filter->pids ? lp_arena_format(&question->arena, "%s,%d", filter->pids, *pid)
					    : lp_arena_format(&question->arena, "%d", *pid);
	filter->cpus = options->scope.cpus;
	question->input.options.symbols.vmlinux = question->live.targets.pending.target.vmlinux;
	LP_TRY(cli_input_open(cli, &question->input, &question->analysis));
	cli_warn_of_losses(cli, question->analysis);
	return NULL;
}

struct lp_error *cli_question_ask(struct cli *cli, struct cli_question *question, struct lp_visitor *visitor)
{
	struct lp_sink *sink;

	if (!cli_question_is_live(question))
		return lp_analysis_walk(question->analysis, visitor);
	LP_TRY(lp_analysis_live(&question->input.options, visitor, &question->analysis, &sink));
	LP_TRY(cli_session_run(cli, &question->live, sink));
	cli_warn_of_command_status(cli);
	if (!lp_analysis_event_count(question->analysis))
		return lp_error_new(LP_UNAVAILABLE, "the session was stopped before it began");
	return NULL;
}

const char *cli_argument_name(struct lp_arena *arena, const struct lp_argument *argument)
{
	if (argument->name || argument->kind != LP_ARGUMENT_EXPRESSION)
		return lp_arena_strdup(arena, argument->name);
	const struct lp_expression *node = argument->expression;

	while (node->kind >= LP_EXPRESSION_INDEX)
		node = node->left;
	if (node->kind == LP_EXPRESSION_RETVAL)
		return "retval";
	return lp_arena_strdup(arena, strrchr(node->name, ':') ? strrchr(node->name, ':') + 1 : node->name);
}

/* Where the word "if" starts, or else the end of the text. */
static size_t end_of_arguments(const struct lp_spec *spec)
{
	const char *at = spec->text;

	while (spec->condition && (at = strstr(at + 1, "if")))
		if (isblank((unsigned char)at[-1]) && !isalnum((unsigned char)at[2]) && !strchr("_=", at[2]))
			return at - spec->text;
	return strlen(spec->text);
}

static bool has_argument_named(struct lp_arena *arena, const struct lp_spec *spec, const char *name)
{
	LP_EACH(argument, &spec->arguments)
		if (strcmp(cli_argument_name(arena, argument) ?: "", name) == 0)
			return true;
	return false;
}

struct lp_error *cli_question_fetch(struct cli_question *question, const char **spec, const char *argument,
				    const char **name)
{
	struct lp_arena *arena = &question->arena;
	LP_SCOPED(lp_spec) *given = NULL, *longer = NULL;

	LP_TRY(lp_spec_parse(*spec, &given));
	size_t end = end_of_arguments(given);
	const char *text = lp_arena_format(arena, "%.*s %s %s", (int)end, *spec, argument, *spec + end);

	LP_TRY(lp_spec_parse(text, &longer));
	*name = longer->arguments.count == given->arguments.count + 1
			? cli_argument_name(arena, &longer->arguments.items[given->arguments.count])
			: NULL;
	if (!*name)
		return lp_error_hint(lp_error_new(LP_USAGE, "'%s' is not one value with a name", argument),
				     "give a variable, or NAME=EXPR");
	if (!has_argument_named(arena, given, *name))
		*spec = text;
	return NULL;
}

void cli_question_release(struct cli_question *question)
{
	lp_analysis_free(question->analysis);
	cli_session_release(&question->live);
	cli_output_release(&question->output);
	cli_input_release(&question->input);
	lp_arena_release(&question->arena);
}
