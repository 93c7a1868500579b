/* What `hist`, `latency` and `steps` share: a question that is put to a running program, or to a capture. */
#include "question.h"

#include "internal/base/duration.h"
#include "internal/base/system.h"
#include "internal/session/session.h"

#include <ctype.h>

enum { SHORTEST_INTERVAL_NS = 10000000, LIVE_DELAY_NS = 200000000 };

static struct lp_error *take_interval(void *context, const char *text)
{
	struct cli_question *question = context;

	question->answer.has_intervals = true;
	LP_TRY(lp_parse_duration(text, NULL, &question->interval_ns));
	return question->interval_ns < SHORTEST_INTERVAL_NS ? lp_error_new(LP_USAGE, "--interval takes 10ms or more")
							    : NULL;
}

struct lp_error *cli_question_parse_sources(struct cli *cli, struct cli_question *question,
					    enum cli_session_flags which)
{
	cli_add_session_flags(cli, &question->live, which);
	cli_add_input_flags(cli, &question->input);
	cli_add_filter_flags(cli, &question->input, "");
	cli_add_symbol_flags(cli, &question->input);
	question->input.options.symbols.lines = true;
	cli->quiet = cli->capture; /* a session file's results need no notes */
	return cli_parse(cli);
}

struct lp_error *cli_question_parse(struct cli *cli, struct cli_question *question)
{
	const struct cli_flag flags[] = {
		{ 0, "by", "WHAT", "also a summary for each caller, thread, function or value of a field",
		  .text = &question->answer.by },
		{ 0, "interval", "TIME", "print the answer so far this often", .handle = take_interval,
		  .context = question },
		{ 0, "format", "FORMAT", "text (the default) or json", .choices = cli_text_or_json,
		  .toggle = &question->answer.is_json },
		{ 'o', "output", "FILE", "write there instead of standard output", .text = &cli->output_path },
	};

	CLI_ADD_FLAGS(cli, flags);
	LP_TRY(cli_question_parse_sources(cli, question, CLI_WITH_STACKS));
	LP_TRY(cli_open(cli, CLI_UNPAGED));
	question->live.options.scope.output_to_stderr = question->answer.is_json && !cli->output.file;
	question->live.options.ends_idle_rounds = question->interval_ns;
	return NULL;
}

struct lp_error *cli_question_open_capture(struct cli *cli, struct cli_question *question)
{
	const struct lp_session_options *options = &question->live.options;
	struct lp_filter_options *filter = &question->input.options.filter;

	if (cli->workload || options->scope.system_wide || options->scope.duration_ns || options->scope.user)
		return lp_error_new(LP_USAGE, "-i reads a capture, so it takes no command, -a, --for or --user");
	LP_EACH(list, &question->live.processes) {
		const char **known = isdigit((unsigned char)**list) ? &filter->pids : &filter->comms;

		*known = *known ? lp_arena_format(&question->arena, "%s,%s", *known, *list) : *list;
	}
	filter->cpus = options->scope.cpus;
	question->input.options.symbols.vmlinux = question->live.targets.pending.target.vmlinux;
	LP_TRY(cli_input_open(cli, &question->input, &question->analysis));
	cli_warn_of_losses(cli, question->analysis);
	return NULL;
}

/* Stands between the hits and the answer, to end it at its limit and to print it on the way. */
struct pacer {
	struct lp_visitor visitor;
	struct cli_question *question;
	struct lp_answer *answer;
	uint64_t interval_end; /* 0 until the first interval has begun */
};

static struct lp_error *pace(struct pacer *pacer, uint64_t now)
{
	uint64_t interval = pacer->question->interval_ns;
	struct cli *cli = pacer->question->live.cli;

	if (!pacer->interval_end)
		pacer->interval_end = now + interval;
	if (!interval || now < pacer->interval_end)
		return NULL;
	pacer->interval_end += (now - pacer->interval_end) / interval * interval + interval;
	pacer->answer->print(pacer->answer, false, &cli->out);
	return cli_flush(cli);
}

static struct lp_error *begin(struct lp_visitor *visitor, const struct lp_analysis *analysis)
{
	struct lp_visitor *next = &((struct pacer *)visitor)->answer->visitor;

	if (((struct pacer *)visitor)->question->answer.wall_clock)
		LP_TRY(lp_analysis_check_wall_clock(analysis));
	return next->begin(next, analysis);
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct pacer *pacer = (struct pacer *)visitor;
	const struct cli_session *live = &pacer->question->live;
	struct lp_answer *answer = pacer->answer;

	if (live->limit && answer->count >= live->limit)
		return NULL;
	LP_TRY(pace(pacer, hit->time));
	if (pacer->question->answer.wall_clock)
		hit->time = lp_hit_wall_time(hit);
	LP_TRY(answer->visitor.visit(&answer->visitor, hit, worker));
	if (live->session && live->limit && answer->count >= live->limit)
		lp_session_stop(live->session);
	return NULL;
}

/* An interval with no hit after it ends by the clock, once its own hits have had time to arrive. */
static struct lp_error *pace_by_clock(struct lp_visitor *visitor, unsigned int worker)
{
	struct pacer *pacer = (struct pacer *)visitor;
	struct lp_visitor *next = &pacer->answer->visitor;

	LP_TRY(pace(pacer, lp_monotonic_ns() - LIVE_DELAY_NS));
	return next->commit ? next->commit(next, worker) : NULL;
}

struct lp_error *cli_question_ask(struct cli *cli, struct cli_question *question, struct lp_answer *answer)
{
	struct pacer pacer = { { begin, visit, .needs_time_order = true }, question, .answer = answer };
	struct lp_sink *sink;

	if (!cli_question_is_live(question))
		return lp_analysis_walk(question->analysis, &pacer.visitor);
	pacer.visitor.commit = pace_by_clock;
	pacer.interval_end = lp_monotonic_ns() + question->interval_ns;
	LP_TRY(lp_analysis_live(&question->input.options, &pacer.visitor, &question->analysis, &sink));

	/* Printing stalls whenever the reader does. */
	LP_SCOPED(lp_sink) *queue =
		question->interval_ns || question->prints_as_it_goes ? lp_queue_sink_new(sink) : NULL;

	LP_TRY(question->capture_path ? cli_session_record(cli, &question->live, queue ?: sink, question->capture_path)
				      : cli_session_run(cli, &question->live, queue ?: sink, -1));
	cli_warn_of_command_status(cli);
	if (!question->analysis->events.count)
		return lp_error_new(LP_UNAVAILABLE, "the session was stopped before it began");
	return NULL;
}

struct lp_error *cli_question_finish(struct cli *cli, struct lp_answer *answer)
{
	answer->print(answer, true, &cli->out);
	return cli_finish(cli);
}

const char *cli_argument_name(struct lp_arena *arena, const struct lp_argument *argument)
{
	if (argument->name || argument->kind != LP_ARGUMENT_EXPRESSION)
		return lp_arena_strdup(arena, argument->name);
	return lp_arena_strdup(arena, lp_expression_name(argument->expression));
}

bool cli_spec_has_field(struct lp_arena *arena, const struct lp_spec *spec, const char *name)
{
	return LP_ANY(argument, &spec->arguments, strcmp(cli_argument_name(arena, argument) ?: "", name) == 0);
}

struct lp_error *cli_question_fetch(struct cli_question *question, const char **spec, const char *argument,
				    const char **name)
{
	struct lp_arena *arena = &question->arena;
	LP_SCOPED(lp_spec) *given = NULL, *longer = NULL;

	LP_TRY(lp_spec_parse(*spec, &given));
	size_t end = given->arguments_end;
	const char *text = lp_arena_format(arena, "%.*s %s %s", (int)end, *spec, argument, *spec + end);

	LP_TRY(lp_spec_parse(text, &longer));
	*name = longer->arguments.count == given->arguments.count + 1
			? cli_argument_name(arena, &longer->arguments.items[given->arguments.count])
			: NULL;
	if (!*name)
		return lp_error_hint(lp_error_new(LP_USAGE, "'%s' is not one value with a name", argument),
				     "give a variable, or NAME=EXPR");
	if (!cli_spec_has_field(arena, given, *name))
		*spec = text;
	return NULL;
}

struct lp_error *cli_question_prepare_groups(struct cli_question *question, const char **spec)
{
	const char **by = &question->answer.by;

	if (!*by || strcmp(*by, "thread") == 0 || strcmp(*by, "function") == 0)
		return NULL;
	if (strcmp(*by, "caller") != 0)
		return cli_question_fetch(question, spec, *by, by);
	question->live.options.stacks = question->live.options.stacks ?: LP_STACKS_UNWOUND;
	return NULL;
}

void cli_question_release(struct cli_question *question)
{
	lp_analysis_free(question->analysis);
	cli_session_release(&question->live);
	cli_input_release(&question->input);
	lp_arena_release(&question->arena);
}
