/* The words and signs of source text in C, C++, Go or Rust. */
#pragma once

#include "internal/dwarf/habits.h"
#include "internal/dwarf/source.h"

struct lp_source_token {
	const char *text;
	uint32_t length, line, column;
	uint32_t span; /* of an opening bracket: how many tokens further on it is closed */
};

struct lp_source_tokens {
	LP_ITEMS(struct lp_source_token);
};

/* The lines that one function lies within. */
struct lp_function_text {
	const struct lp_source *source;
	enum lp_language language;
	unsigned int first_line, last_line;
	const bool *has_code; /* for each of them */
};

void lp_read_tokens(const struct lp_function_text *text, struct lp_source_tokens *tokens);

/*
 * The tokens from the brace that opens the function to the one that closes it. False if they cannot be found. A branch
 * of an #if that has no code is left out. If it may jump, a token "#" stands for it, as one does for an #include.
 */
bool lp_read_function_body(const struct lp_function_text *text, struct lp_source_tokens *tokens);

/* Whether the token is one of the words, which have a space between them. */
bool lp_token_is(const struct lp_source_token *token, const char *words);
bool lp_token_is_word(const struct lp_source_token *token);
