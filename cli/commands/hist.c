/* lineprobe hist: the distribution of a value. */
#include "../question.h"

static struct lp_error *prepare_session(struct cli *cli, struct cli_question *question)
{
	struct cli_session *live = &question->live;
	LP_SCOPED(lp_spec) *spec = NULL;

	if (live->targets.specs.count != 1)
		return lp_error_hint(lp_error_new(LP_USAGE, "hist takes one spec"),
				     "quote the point and its value together, as in 'list_resize newsize'");
	struct lp_spec_request *request = &live->targets.specs.items[0];

	LP_TRY(lp_spec_parse(request->text, &spec));
	if (!spec->arguments.count)
		return lp_error_hint(lp_error_new(LP_USAGE, "the spec has no value to count"),
				     "name a variable after the point, as in 'list_resize newsize'");
	LP_TRY(cli_question_prepare_groups(question, &request->text));
	LP_TRY(cli_session_open(cli, live));
	return lp_session_add_spec(live->session, request, NULL);
}

/* The words are the spec that was recorded, or an event or a point, and then perhaps one of its fields. */
static struct lp_error *prepare_capture(struct cli *cli, struct cli_question *question, struct lp_hist_options *options)
{
	LP_SCOPED(lp_text) words = { 0 };
	LP_SCOPED(lp_spec) *spec = NULL;
	const struct lp_event *event;

	LP_TRY(cli_question_open_capture(cli, question));
	LP_EACH(word, &question->live.targets.specs)
		lp_text_printf(&words, "%s%s", words.size ? " " : "", word->text);
	if (!words.size)
		return NULL;
	char *rest = lp_arena_strdup(&question->arena, lp_text_string(&words));
	LP_SCOPED(lp_error) *unknown = lp_analysis_find_event(question->analysis, rest, &event);

	options->event = unknown ? strsep(&rest, " ") : rest;
	if (!unknown || !rest)
		return NULL;
	LP_TRY(lp_spec_parse(lp_arena_format(&question->arena, "EVENT %s", rest), &spec));
	if (spec->condition)
		return lp_error_hint(lp_error_new(LP_USAGE, "a condition cannot be applied to a capture"),
				     "give it when recording, or split the hits with --by");
	options->field = spec->arguments.count ? cli_argument_name(&question->arena, spec->arguments.items) : NULL;
	return NULL;
}

static struct lp_error *run(struct cli *cli)
{
	LP_SCOPED(cli_question) question = { 0 };
	struct lp_hist_options options = { 0 };
	const struct cli_flag flags[] = {
		{ 0, "sum", NULL, "add the values up, in place of counting them", .toggle = &options.shows_sums },
	};

	CLI_ADD_FLAGS(cli, flags);
	LP_TRY(cli_question_parse(cli, &question));
	LP_TRY(cli_question_is_live(&question) ? prepare_session(cli, &question)
					       : prepare_capture(cli, &question, &options));
	LP_SCOPED(lp_answer) *hist = lp_hist_new(&question.answer, &options);

	return cli_question_ask(cli, &question, hist) ?: cli_question_finish(cli, hist);
}

const struct cli_command cli_hist = {
	.name = "hist",
	.summary = "show the distribution of a value",
	.usage = "[--sum] [--by caller|thread|FIELD] SPEC [-p PID | -a | -- COMMAND]\n"
		 "[--sum] [--by caller|thread|FIELD] -i FILE [EVENT [FIELD]]",
	.examples = "lineprobe hist 'list_resize newsize' -- python3.11d job.py\n"
		    "lineprobe hist --sum --by caller 'malloc bytes' -p 1234 --for 5s\n"
		    "lineprobe hist -i capture grow newsize",
	.takes_words = true,
	.takes_workload = true,
	.run = run,
};
