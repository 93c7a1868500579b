/* What `hist`, `latency` and `steps` share: a question that is put to a running program, or to a capture. */
#pragma once

#include "flags/input_flags.h"
#include "flags/session_flags.h"

#include "internal/report/answers.h"

struct cli_question {
	struct cli_session live; /* its specs are the words of the command line */
	struct cli_input input;
	struct lp_answer_options answer;
	uint64_t interval_ns; /* 0 to print only at the end */
	bool prints_as_it_goes;
	const char *capture_path; /* where a live session is recorded too, or NULL */
	struct lp_analysis *analysis;
	struct lp_arena arena;
};

/* Adds the flags of sessions and of captures to the command's own, and parses them all. */
struct lp_error *cli_question_parse_sources(struct cli *cli, struct cli_question *question,
					    enum cli_session_flags which);

/* The same with the flags of a summary, whose output it opens. */
struct lp_error *cli_question_parse(struct cli *cli, struct cli_question *question);

static inline bool cli_question_is_live(const struct cli_question *question)
{
	return !question->input.paths.count && !question->live.cli->capture;
}

/* Of a capture. The session is opened by cli_session_open(). */
struct lp_error *cli_question_open_capture(struct cli *cli, struct cli_question *question);

/* Runs the session or walks the capture, up to --limit, and prints the answer so far at each --interval. */
struct lp_error *cli_question_ask(struct cli *cli, struct cli_question *question, struct lp_answer *answer);

/* Prints the final answer. */
struct lp_error *cli_question_finish(struct cli *cli, struct lp_answer *answer);

/* Makes a live session record what --by needs, which may add an argument to the spec. */
struct lp_error *cli_question_prepare_groups(struct cli_question *question, const char **spec);

/*
 * Makes a spec fetch an argument, unless one of its own has that name already. *name is the name of the field. Both
 * results live in the question's arena.
 */
struct lp_error *cli_question_fetch(struct cli_question *question, const char **spec, const char *argument,
				    const char **name);

/* The name of the field that an argument gives, in the arena; NULL for $params, $vars and a raw fetch. */
const char *cli_argument_name(struct lp_arena *arena, const struct lp_argument *argument);
bool cli_spec_has_field(struct lp_arena *arena, const struct lp_spec *spec, const char *name);

void cli_question_release(struct cli_question *question);
LP_DEFINE_SCOPED_VALUE(cli_question)
