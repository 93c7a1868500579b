/* What every command shares: its flags, its output and its way of reporting errors. */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/notice.h"
#include "internal/base/output_file.h"
#include "internal/base/text.h"
#include "internal/base/vector.h"

enum cli_status { CLI_SUCCESS, CLI_FAILURE, CLI_BAD_USAGE, CLI_EXPECTATION_FAILED, CLI_WORKLOAD_FAILED };

/* One row of a command's flags. It sets one of the destinations, or none where perf's flag asks for what lineprobe
 * always does. --help is written from the same rows. */
struct cli_flag {
	char letter;	   /* 0 for none */
	const char *name;  /* NULL for none */
	const char *value; /* its placeholder in the help, or NULL if it takes none; in [brackets] if optional */
	const char *help;  /* NULL hides the row, as for an alias */

	bool *toggle; /* --no-NAME clears it */
	const char **text;
	unsigned int *number;
	struct lp_strings *list;
	struct lp_error *(*handle)(void *context, const char *value);
	void *context;
	const char *const *choices; /* ends with NULL; number, or toggle, gets the index of the value */
	unsigned int least, most;   /* of a number, unless both are 0 */
	const char *unsupported;    /* a perf flag that is refused: what to use instead, or "" */
};

/* Where data goes: a file, standard output, or the pager when that is a terminal. */
struct cli_output {
	int fd;
	bool colour;
	struct lp_output_file *file; /* NULL unless a path was given */
	int pager_pid;
};

enum cli_output_kind {
	CLI_UNPAGED,
	CLI_PAGED,
	CLI_CAPTURE, /* an old file is kept as PATH.old */
};

struct cli {
	struct lp_notices notices; /* prints to standard error; first, so that its calls can find the rest */
	const struct cli_command *const *commands; /* all of them, up to a NULL */
	const struct cli_command *command;
	int argc; /* the whole command line */
	char **argv;
	LP_VECTOR(struct cli_flag) flags;

	/* Words that are not flags go to words, and to take_word in their order among the flags. */
	struct lp_error *(*take_word)(void *context, const char *word);
	void *word_context;
	struct lp_strings words;
	char **workload;	  /* what follows "--", or NULL */
	struct lp_strings inputs; /* files that no output may replace, beyond the workload's words and FILE flags */

	/* For a line of a session file: the command reads this capture, and without -o its data stays in out. */
	const char *capture;

	const char *output_path;
	struct cli_output output; /* its fd is negative until it is open */
	struct lp_text out;	  /* what is still to be written there */

	bool verbose, quiet;
	_Atomic bool showing_progress;
	int status; /* the exit status of a command that returns no error */
	struct lp_arena arena;
};

struct lp_events;

/* commands/NAME.c defines cli_NAME, which has a row in main.c. */
struct cli_command {
	const char *name;
	const char *summary;
	const char *usage;    /* lines that follow "lineprobe NAME " */
	const char *examples; /* lines */
	bool takes_words, takes_workload;
	struct lp_error *(*run)(struct cli *cli);

	/* Optional. For a line of a session file, before the capture is made: it will have these events. */
	struct lp_error *(*check)(struct cli *cli, const struct lp_events *events);
};

void cli_add_flags(struct cli *cli, const struct cli_flag *flags, size_t count);
#define CLI_ADD_FLAGS(cli, array) cli_add_flags(cli, array, LP_COUNT(array))

/* Applies the command line to the flags that were added, and to -v and -q. On --help it prints that and exits. */
struct lp_error *cli_parse(struct cli *cli);
void cli_release(struct cli *cli);
LP_DEFINE_SCOPED_VALUE(cli)

/* By the second word of the command line; NULL if there is none of that name. */
const struct cli_command *cli_find_command(const struct cli *cli);

/* A command line of its own, for a line of a session file. Its words start with the name of a command. */
struct cli cli_within(const struct cli *outer, const struct lp_strings *words, const char *capture);

extern const char *const cli_text_or_json[];

/* Finds a flag's value in a NULL-terminated list of choices; the error lists them. */
struct lp_error *cli_choose(const char *flag, const char *value, const char *const *choices, unsigned int *index);

void cli_print_help(const struct cli *cli);

/* Escaped messages on standard error. cli_fail() frees the error, and returns the exit status that it calls for. */
struct lp_notices cli_notices(void);
int cli_fail(struct lp_error *failure);

/* From now on a mapped file that shrinks, or an output past its size limit, gives a message and not a signal. */
void cli_explain_fatal_signals(void);

/*
 * A path of NULL or "-" is standard output. One that names a program, its source or an input is refused. Open a file
 * before the work, so that a bad path costs none: it replaces nothing until it is committed.
 */
struct lp_error *cli_output_open(const struct cli *cli, const char *path, enum cli_output_kind kind,
				 struct cli_output *output);
struct lp_error *cli_output_commit(struct cli_output *output);
void cli_output_release(struct cli_output *output); /* waits for the pager */
LP_DEFINE_SCOPED_VALUE(cli_output)

/* The same for the command's own output, at output_path. Only the first opening counts; the other two imply one. */
struct lp_error *cli_open(struct cli *cli, enum cli_output_kind kind);
struct lp_error *cli_flush(struct cli *cli);
struct lp_error *cli_finish(struct cli *cli); /* flushes and commits */
