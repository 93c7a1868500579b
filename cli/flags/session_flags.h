/* What the commands that run a session share: the flags for scope and stacks, signals, and the summary. */
#pragma once

#include "target_flags.h"

#include "internal/session/session.h"

/*
 *	LP_SCOPED(cli_session) live = { 0 };
 *
 *	cli_add_session_flags(cli, &live, CLI_WITH_STACKS);
 *	LP_TRY(cli_parse(cli));
 *	LP_TRY(cli_session_open(cli, &live));
 *	LP_TRY(lp_session_add_specs(live.session, &live.targets.specs));
 *	LP_TRY(cli_session_run(cli, &live, sink, -1));
 */
struct cli_session {
	struct cli_targets targets;	   /* the words of the command line, each with its target */
	struct lp_session_options options; /* may be amended until cli_session_open() */
	struct lp_session *session;
	struct cli_output output; /* if it was opened: a file that gets its name once tracing has begun */
	bool has_budget_flag;
	bool is_dry; /* it will not be run, so it needs no scope */
	struct cli *cli;
	unsigned int max_sites;
	struct lp_strings processes; /* what -p was given: lists of ids and names */
	uint64_t limit;		     /* 0 for none */
	bool limits_calls;	     /* and not hits, so the command keeps to the limit itself */
};

enum cli_session_flags {
	CLI_WITH_RINGS, /* -p, -a, -C, --for, --user, -m and so on */
	CLI_WITH_STACKS /* also -g and --call-graph */
};

void cli_add_session_flags(struct cli *cli, struct cli_session *live, enum cli_session_flags which);

/* The same, for a command whose targets and specs do not come from its command line. */
void cli_add_scope_flags(struct cli *cli, struct cli_session *live, enum cli_session_flags which);

/* After cli_parse(): whether there is a command, -p or -a. */
bool cli_session_has_scope(const struct cli *cli, const struct cli_session *live);

/* Checks the flags and makes the session. */
struct lp_error *cli_session_open(struct cli *cli, struct cli_session *live);

/*
 * Runs it, ending early on SIGINT, SIGTERM or SIGHUP, and sets cli->status to the command's. With a sink or a
 * capture it then prints the hits kept and lost, and why a probe had none.
 */
struct lp_error *cli_session_run(struct cli *cli, struct cli_session *live, struct lp_sink *sink, int capture_fd);

/* The same, recording into a new capture. An old one is kept as PATH.old; "-" is standard output. */
struct lp_error *cli_session_record(struct cli *cli, struct cli_session *live, struct lp_sink *sink, const char *path);

/* After a run that ends in an answer: the command's failure becomes a warning, and is not our exit status. */
void cli_warn_of_command_status(struct cli *cli);

void cli_session_release(struct cli_session *live);
LP_DEFINE_SCOPED_VALUE(cli_session)
