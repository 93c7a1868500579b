/* The words and signs of source text in C, C++, Go or Rust. */
#pragma once

#include "internal/dwarf/habits.h"
#include "internal/dwarf/source.h"

struct lp_source_token {
	const char *text;
	uint32_t length, line, column;
	uint32_t span; /* of an opening bracket in a function's syntax: how many tokens further on it is closed */
};

struct lp_source_tokens {
	LP_ITEMS(struct lp_source_token);
};

/* Empty tokens stand around the code and after each directive, so that any other has neighbours. */
struct lp_lexed_file {
	enum lp_language language;
	struct lp_source_tokens code;	    /* of every branch of an #if, with a token "#" for each directive */
	struct lp_source_tokens directives; /* what follows each "#" */
};

void lp_lex_file(const struct lp_source *source, enum lp_language language, struct lp_lexed_file *ret);
void lp_lexed_file_release(struct lp_lexed_file *file);

/* The first of the code that is not above the line. */
const struct lp_source_token *lp_token_from_line(const struct lp_lexed_file *file, unsigned int line);

/* Some of a file's code. */
struct lp_excerpt {
	const struct lp_lexed_file *file;
	const struct lp_source_token *first, *end;
	const bool *has_code; /* by the number of the line; NULL to take every branch of an #if */
};

/*
 * Appends the tokens that were compiled. A branch of an #if that has no code is left out. If it may jump, a token "#"
 * stands for it, as one does for an #include.
 */
void lp_select_tokens(const struct lp_excerpt *excerpt, struct lp_source_tokens *tokens);

/* Whether the token is one of the words, which have a space between them. */
bool lp_token_is(const struct lp_source_token *token, const char *words);
bool lp_tokens_are_alike(const struct lp_source_token *a, const struct lp_source_token *b);
bool lp_token_is_word(const struct lp_source_token *token);
bool lp_token_is_name(const struct lp_source_token *token); /* a word, and no number */
size_t lp_word_length(const char *text);

static inline bool lp_is_c_or_cxx(enum lp_language language)
{
	return language == LP_LANGUAGE_C || language == LP_LANGUAGE_CXX;
}
