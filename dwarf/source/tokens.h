/* A source file of C, C++, Go or Rust as words, literals and signs, without comments and directives. */
#pragma once

#include "internal/base/string.h"
#include "internal/dwarf/habits.h"
#include "internal/dwarf/source.h"

struct lp_token {
	const char *text; /* borrowed from the source */
	uint32_t line;
	uint16_t size;
	enum __attribute__((packed)) { LP_TOKEN_SIGN, LP_TOKEN_WORD, LP_TOKEN_LITERAL } kind;
};

struct lp_tokens {
	LP_ITEMS(struct lp_token);
};

/* How many empty signs stand before the first token and after the last, so that any has neighbours. */
enum { LP_TOKEN_MARGIN = 4 };

/* The ends of Go's statements get their semicolons. */
void lp_tokenize(const struct lp_source *source, enum lp_language language, struct lp_tokens *tokens);

static inline bool lp_token_is(const struct lp_token *token, const char *text)
{
	return *token->text == *text && !strncmp(token->text, text, token->size) && !text[token->size];
}

/* `texts` has a space after each. */
bool lp_token_is_among(const struct lp_token *token, const char *texts);
