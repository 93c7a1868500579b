/* lineprobe steps: the lines and values of each call that meets a condition. */
#include "../question.h"

#include "internal/report/steps.h"
#include "internal/session/session.h"

enum { MAX_SLOWEST = 10000 };

static const char *const formats[] = { "text", "json", "perfetto", NULL };

static struct lp_error *prepare_session(struct cli *cli, struct cli_question *question, unsigned int depth)
{
	struct cli_session *live = &question->live;
	const struct lp_plan *entry;

	if (!live->targets.specs.count)
		return lp_error_hint(lp_error_new(LP_USAGE, "there is no function to follow"),
				     "name one, and which of its calls: 'parse if $retval < 0'");
	if (question->capture_path && strcmp(question->capture_path, "-") == 0)
		return lp_error_new(LP_USAGE, "standard output is for the calls, so -o needs a file");
	LP_TRY(cli_session_open(cli, live));
	LP_EACH(request, &live->targets.specs)
		LP_TRY(lp_session_add_steps(live->session, request, depth, &entry));
	return NULL;
}

/* The word is the function, and perhaps a further condition. */
static struct lp_error *prepare_capture(struct cli *cli, struct cli_question *question, struct lp_step_choice *choice)
{
	const struct lp_spec_requests *words = &question->live.targets.specs;
	LP_SCOPED(lp_spec) *spec = NULL;

	if (words->count > 1)
		return lp_error_hint(lp_error_new(LP_USAGE, "with -i, steps takes one function at most"),
				     "quote it together with its condition: 'parse if $retval < 0'");
	if (words->count) {
		LP_TRY(lp_spec_parse(words->items[0].text, &spec));
		const char *point = spec->text + spec->point.column - 1;

		choice->name = spec->name ? lp_arena_strdup(&question->arena, spec->name)
					  : lp_arena_strndup(&question->arena, point, strcspn(point, " \t"));
		choice->condition = spec->condition ? lp_arena_strdup(&question->arena, spec->condition->text) : NULL;
	}
	return cli_question_open_capture(cli, question);
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(cli_question) question = { .live.limits_calls = true, .prints_as_it_goes = true };
	struct lp_steps_options options = { LP_ALL_STEPS, .notices = &cli->notices };
	const struct cli_flag flags[] = {
		{ 0, "depth", "N", "follow calls N deep into functions that have debug information",
		  .number = &options.choice.depth },
		{ 0, "slowest", "N", "show only the N slowest calls, at the end", .number = &options.slowest },
		{ 0, "format", "FORMAT", "text (the default), json or perfetto", .choices = formats,
		  .number = &options.format },
		{ 'o', "output", "FILE", "keep a capture too; with -i, write there instead of standard output",
		  .text = &question.capture_path },
		{ 0, "wall-clock", NULL, "give the date and time of each call", .toggle = &question.answer.wall_clock },
	};

	CLI_ADD_FLAGS(cli, flags);
	LP_TRY(cli_question_parse_sources(cli, &question, CLI_WITH_RINGS));
	if (options.slowest > MAX_SLOWEST)
		return lp_error_new(LP_USAGE, "--slowest takes at most %d", MAX_SLOWEST);
	bool is_live = cli_question_is_live(&question);

	cli->output_path = is_live ? NULL : question.capture_path;
	LP_TRY(cli_open(cli, CLI_UNPAGED));
	question.live.options.scope.output_to_stderr = options.format != LP_STEPS_TEXT;
	LP_TRY(is_live ? prepare_session(cli, &question,
					 options.choice.depth == LP_ALL_STEPS.depth ? 0 : options.choice.depth)
		       : prepare_capture(cli, &question, &options.choice));
	options.source_search = question.live.options.resolve.source_root;
	options.limit = question.live.limit;
	options.wall_clock = question.answer.wall_clock;
	options.colour = cli->output.colour;
	options.fd = cli->output.fd;
	LP_SCOPED(lp_answer) *steps = lp_steps_new(&options);

	return cli_question_ask(cli, &question, steps) ?: cli_question_finish(cli, steps);
}

const struct cli_command cli_steps = {
	.name = "steps",
	.summary = "show the lines and values of each call that meets a condition",
	.usage = "[--depth N] [--slowest N] 'FUNC [VARIABLE...] [if CONDITION]'... [-p PID | -a | -- COMMAND]\n"
		 "[--depth N] [--slowest N] -i FILE ['FUNC [if CONDITION]']",
	.examples = "lineprobe steps 'withdraw if $retval < 0' -p bank\n"
		    "lineprobe steps --depth 1 --limit 1 'query if $duration > 200ms' -p 1234\n"
		    "lineprobe steps --slowest 3 'parse length state' -o capture -- ./server\n"
		    "lineprobe steps -i capture --format perfetto -o trace.json",
	.takes_words = true,
	.takes_workload = true,
	.run = run,
};
