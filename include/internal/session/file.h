/* A session file, parsed. lineprobe-run(1) has the format. */
#pragma once

#include "internal/report/spans.h"
#include "internal/session/session.h"

enum { LP_MAX_SESSION_FILE_SIZE = 1 << 20, LP_MAX_SESSION_LINE = 8192, LP_MAX_SESSION_STATEMENTS = 4096 };

/* One line that says something. */
struct lp_session_statement {
	const char *path;
	unsigned int line;
	const char *written;	 /* as it stands in the file */
	const char *text;	 /* without its comment and outer blanks, and with its variables filled in */
	const uint16_t *origins; /* for each byte of text, and its end, the offset in written */
};

/* A place in a statement's text. */
struct lp_file_place {
	const struct lp_session_statement *statement;
	const char *at;
};

/* Gives err the file, line and column of the place, and its line as the subject. NULL passes through. */
struct lp_error *lp_error_in_file(struct lp_error *err, struct lp_file_place place);

struct lp_file_probe {
	struct lp_file_place place, target_place; /* the second only if the request has a target */
	struct lp_spec_request request;
	struct lp_spec *spec;
	const char *pinned_text; /* NULL if it has no pin */
	struct lp_file_place pin_place;
	bool is_of_steps; /* the plan is then that of the entry, and there is a span of the same name */
	unsigned int depth;
	const struct lp_plan *plan; /* once it is resolved */
};

struct lp_file_span {
	struct lp_span_rule rule;
	struct lp_file_place place, from_place, to_place, key_place;
	bool is_of_steps; /* the calls that a steps statement chose; the rule has no end */
};

/* What a command that reads captures is to print. */
struct lp_file_report {
	struct lp_file_place place;
	struct lp_strings words; /* the first is the command's name */
};

/* A probe whose count expectations may use even if it is inexact. */
struct lp_accepted_probe {
	const char *name;
	struct lp_file_place place;
};

struct lp_expectation {
	struct lp_file_place place; /* the text from here on is the expectation */
	const struct lp_formula *left, *right;
	enum lp_operator op;
	bool uses_baseline;
};

struct lp_session_file {
	const char *path;
	struct lp_session_options options; /* the scope, the stacks and the source folder */
	struct lp_file_place run_place;	   /* if the scope has a command */
	struct lp_strings process_names;   /* they join the scope when it runs */
	LP_VECTOR(struct lp_file_probe) probes;
	LP_VECTOR(struct lp_file_span) spans;
	LP_VECTOR(struct lp_accepted_probe) accepted;
	LP_VECTOR(struct lp_expectation) expectations;
	LP_VECTOR(struct lp_file_report) reports;
	LP_VECTOR(struct lp_metric *) metrics; /* all that the expectations mention */
	struct lp_arena arena;
};

/* settings are NAME=VALUE, and win over the file's own. Either call leaves *file to be released, on failure too. */
struct lp_error *lp_session_file_read(const char *path, const struct lp_strings *settings,
				      struct lp_session_file *file);
struct lp_error *lp_session_file_parse(const char *path, struct lp_bytes text, const struct lp_strings *settings,
				       struct lp_session_file *file);
void lp_session_file_release(struct lp_session_file *file);
LP_DEFINE_SCOPED_VALUE(lp_session_file)

/* Adds its probes and spans to a session, and checks its pins and every name that it uses. It needs no privilege. */
struct lp_error *lp_session_file_resolve(struct lp_session_file *file, struct lp_session *session);
