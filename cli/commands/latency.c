/* lineprobe latency: the time between two points. */
#include "../question.h"

#include "internal/tracefs/probe_cost.h"

enum { DEFAULT_SLOWEST = 5, MAX_SLOWEST = 100000, USUAL_STACK_DUMP = 32768 };

#define NOT_GIVEN UINT32_MAX

/* FUNC%return, for a spec at a function's entry. */
static struct lp_error *return_spec(struct cli_question *question, const struct lp_spec *entry, const char **ret)
{
	const char *point = entry->text + entry->point.column - 1;
	size_t length = 0;

	if (entry->point.kind != LP_POINT_ENTRY)
		return lp_error_hint(
			lp_error_new(LP_USAGE, "'%s' is not a function's entry, so the span has no end", entry->text),
			"give a second point; or the same one twice, for the time from each hit to the next");
	while (point[length] && point[length] != ' ' && point[length] != '\t')
		length += point[length] == '\\' && point[length + 1] ? 2 : 1;
	*ret = lp_arena_format(&question->arena, "%.*s%%return", (int)length, point);
	return NULL;
}

/* A lone function's condition is its entry's, unless only its return can decide that. */
static void move_condition_to_return(struct cli_question *question, const struct lp_spec *entry)
{
	struct lp_spec_request *specs = question->live.targets.specs.items;

	if (!lp_expression_mentions(entry->condition, LP_EXPRESSION_DURATION) &&
	    !lp_expression_mentions(entry->condition, LP_EXPRESSION_RETVAL))
		return;
	specs[0].text = lp_arena_strndup(&question->arena, entry->text, entry->arguments_end);
	specs[1].text = lp_arena_format(&question->arena, "%s %s", specs[1].text, entry->text + entry->arguments_end);
}

/* Whether --by means a value of the closing hit: the result, or one that only the second spec names. */
static bool groups_by_end(struct cli_question *question, const struct lp_spec *from, const struct lp_spec *to)
{
	const char *by = question->answer.by;

	return by && (strstr(by, "$retval") || (cli_spec_has_field(&question->arena, to, by) &&
						!cli_spec_has_field(&question->arena, from, by)));
}

/* Adds the return of a lone function, and makes the ends fetch the key and what --by names. */
static struct lp_error *complete_specs(struct cli_question *question, struct lp_latency_options *options,
				       bool *is_one_call)
{
	struct lp_spec_requests *specs = &question->live.targets.specs;
	LP_SCOPED(lp_spec) *from = NULL, *to = NULL;
	const char *key = options->rule.key;

	LP_TRY(lp_spec_parse(specs->items[0].text, &from));
	if (specs->count == 1) {
		LP_TRY(return_spec(question, from, &LP_PUSH(specs, specs->items[0])->text));
		move_condition_to_return(question, from);
	}
	LP_TRY(lp_spec_parse(specs->items[1].text, &to));
	*is_one_call = !key && lp_specs_are_one_call(from, to);
	for (size_t i = 0; key && i < specs->count; i++)
		LP_TRY(cli_question_fetch(question, &specs->items[i].text, key, &options->rule.key));
	if (to->point.kind == LP_POINT_RETURN && strcmp(question->answer.by ?: "", "retval") == 0 &&
	    !cli_spec_has_field(&question->arena, to, "retval"))
		question->answer.by = "$retval";
	bool is_one_spec = strcmp(specs->items[0].text, specs->items[1].text) == 0;

	LP_TRY(cli_question_prepare_groups(question, &specs->items[groups_by_end(question, from, to)].text));
	if (is_one_spec)
		specs->items[1].text = specs->items[0].text;
	return NULL;
}

static struct lp_error *prepare_session(struct cli *cli, struct cli_question *question,
					struct lp_latency_options *options, struct lp_probe_pair *pair,
					const struct lp_plan **first)
{
	struct cli_session *live = &question->live;
	const struct lp_spec_requests *specs = &live->targets.specs;
	const struct lp_plan *from, *to;
	bool is_one_call = false;

	LP_TRY(complete_specs(question, options, &is_one_call));
	LP_TRY(cli_session_open(cli, live));
	if (is_one_call) {
		LP_TRY(lp_session_add_call(live->session, specs->items, &from, &to));
	} else {
		LP_TRY(lp_session_add_spec(live->session, &specs->items[0], &from));
		to = from;
		if (strcmp(specs->items[0].text, specs->items[1].text) != 0 ||
		    specs->items[0].target.path != specs->items[1].target.path)
			LP_TRY(lp_session_add_spec(live->session, &specs->items[1], &to));
	}
	options->rule.from = from->name;
	options->rule.to = to->name;
	*first = from;
	*pair = (struct lp_probe_pair){
		.routine = from->target->arch->idle_routine,
		.is_kernel = from->target->kind != LP_TARGET_FILE,
		.second_is_return = to->sites.items[0].kind == LP_SITE_RETURN,
	};
	if (live->options.stacks == LP_STACKS_UNWOUND || live->options.stacks == LP_STACKS_DUMP)
		pair->stack_dump_size = live->options.stack_dump_size ?: USUAL_STACK_DUMP;
	return NULL;
}

static struct lp_error *prepare_capture(struct cli *cli, struct cli_question *question,
					struct lp_latency_options *options)
{
	const struct lp_spec_requests *words = &question->live.targets.specs;

	options->rule.from = words->items[0].text;
	options->rule.to = words->count > 1 ? words->items[1].text : NULL;
	return cli_question_open_capture(cli, question);
}

static void measure_cost(struct cli *cli, const struct lp_probe_pair *pair, struct lp_answer *latency)
{
	uint64_t cost;
	LP_SCOPED(lp_error) *err = lp_probe_cost_measure(pair, &cost);

	if (err)
		lp_notice(&cli->notices, LP_NOTE, "the probes' own cost could not be measured: %s", err->message);
	else
		lp_latency_set_probe_cost(latency, cost);
}

static struct lp_error *parse(struct cli *cli, struct cli_question *question, struct lp_latency_options *options)
{
	struct lp_session_options *session = &question->live.options;
	const struct cli_flag flags[] = {
		{ 0, "slowest", "N", "show the N slowest spans with their values and stacks (5, without stacks)",
		  .number = &options->slowest },
		{ 0, "wall-clock", NULL, "give the date and time of the slowest spans",
		  .toggle = &question->answer.wall_clock },
		{ 0, "key", "FIELD", "pair hits by this value, across threads", .text = &options->rule.key },
	};

	question->live.limits_calls = true;
	CLI_ADD_FLAGS(cli, flags);
	LP_TRY(cli_question_parse(cli, question));
	if (question->live.targets.specs.count < 1 || question->live.targets.specs.count > 2)
		return lp_error_hint(lp_error_new(LP_USAGE, "latency takes a function, or two points"),
				     "quote each point together with its values, as in 'serve r->id'");
	if (options->slowest == NOT_GIVEN)
		options->slowest = DEFAULT_SLOWEST;
	else if (options->slowest > MAX_SLOWEST)
		return lp_error_new(LP_USAGE, "--slowest takes at most %d", MAX_SLOWEST);
	else if (options->slowest)
		session->stacks = session->stacks ?: LP_STACKS_UNWOUND;
	return NULL;
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(cli_question) question = { 0 };
	struct lp_latency_options options = { .slowest = NOT_GIVEN };
	struct lp_probe_pair pair = { 0 };
	const struct lp_plan *first = NULL;

	LP_TRY(parse(cli, &question, &options));
	LP_TRY(cli_question_is_live(&question) ? prepare_session(cli, &question, &options, &pair, &first)
					       : prepare_capture(cli, &question, &options));
	LP_SCOPED(lp_answer) *latency = lp_latency_new(&question.answer, &options);

	LP_TRY(cli_question_ask(cli, &question, latency));
	if (first) { /* sites move as the session starts, so this is known only now */
		pair.first_is_emulated = lp_target_is_emulated(first->target, first->events.items->sites.items->site);
		measure_cost(cli, &pair, latency);
	}
	LP_TRY(cli_question_finish(cli, latency));
	lp_latency_warn(latency, &cli->notices);
	return NULL;
}

const struct cli_command cli_latency = {
	.name = "latency",
	.summary = "measure the time between two points, or of a function",
	.usage = "[--by WHAT] [--slowest N] [--key FIELD] FROM [TO] [-p PID | -a | -- COMMAND]\n"
		 "[--by WHAT] [--slowest N] [--key FIELD] -i FILE FROM [TO]",
	.examples = "lineprobe latency 'list_resize newsize' -- python3.11d job.py\n"
		    "lineprobe latency 'parse_*' --interval 1s -p server\n"
		    "lineprobe latency --by 'r->kind' serve -- ./server\n"
		    "lineprobe latency --slowest 3 serve.c:40 serve.c:58 -p 1234 --for 10s\n"
		    "lineprobe latency --key id 'enqueue id=job->id' 'finish id=job->id' -- ./server\n"
		    "lineprobe latency -i capture begin end",
	.takes_words = true,
	.takes_workload = true,
	.run = run,
};
