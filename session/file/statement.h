/* The lexical side of a session file: lines, comments, variables and words. */
#pragma once

#include "internal/session/file.h"

struct lp_session_variable {
	const char *value;
	bool is_from_outside, is_used;
};

/* Set all but line. */
struct lp_statement_reader {
	const char *path;
	struct lp_bytes rest;
	struct lp_map *variables; /* of struct lp_session_variable, by name */
	struct lp_arena *arena;
	unsigned int line;
};

/* Passes over blank lines and comments. *ret is NULL at the end. */
struct lp_error *lp_statement_next(struct lp_statement_reader *reader, const struct lp_session_statement **ret);

/* As lp_error_in_file(), for an error whose column is in the spec that starts at the place. */
struct lp_error *lp_error_in_probe(struct lp_error *err, struct lp_file_place spec_place);

/* A syntax error at a place. */
struct lp_error *lp_syntax_error(struct lp_file_place place, const char *format, ...) LP_PRINTF(2, 3);

void lp_skip_blanks(struct lp_file_place *place);

/* The length of the C identifier that starts the text, or 0. */
size_t lp_name_length(const char *text);

/* Takes a word, quoted as in a shell, and the blanks after it. *ret is NULL at the end of the statement. */
struct lp_error *lp_take_word(struct lp_file_place *place, struct lp_arena *arena, const char **ret);
