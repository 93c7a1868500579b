/* Only as much of the four languages' spelling as tells code from comments and text. */
#include "tokens.h"

#include <ctype.h>

struct lexer {
	const struct lp_source *source;
	enum lp_language language;
	uint32_t line;
	const char *at;
};

bool lp_token_is_among(const struct lp_token *token, const char *texts)
{
	for (; *texts; texts = strchr(texts, ' ') + 1)
		if (*texts == *token->text && !strncmp(texts, token->text, token->size) && texts[token->size] == ' ')
			return true;
	return false;
}

static bool next_line(struct lexer *lexer)
{
	const char *text = lp_source_line(lexer->source, ++lexer->line);

	lexer->at = text ?: "";
	return text;
}

static void skip_past(struct lexer *lexer, const char *end, bool has_escapes, bool spans_lines)
{
	while (!lp_starts_with(lexer->at, end)) {
		if (*lexer->at)
			lexer->at += 1 + (has_escapes && lexer->at[0] == '\\' && lexer->at[1]);
		else if (!spans_lines || !next_line(lexer))
			return;
	}
	lexer->at += strlen(end);
}

static void skip_directive(struct lexer *lexer)
{
	while (lp_ends_with(lexer->at, "\\") && next_line(lexer))
		continue;
	while (*lexer->at && !lp_starts_with(lexer->at, "/*"))
		lexer->at++;
}

static bool is_word_character(char c)
{
	return isalnum((unsigned char)c) || c == '_' || (unsigned char)c > 0x7f;
}

/* Rust's lifetimes and labels have no closing quote. */
static bool starts_text(const struct lexer *lexer)
{
	const char *at = lexer->at;

	if (*at == '\'' && lexer->language == LP_LANGUAGE_RUST)
		return !is_word_character(at[1]) || (unsigned char)at[1] > 0x7f || at[2] == '\'';
	return *at == '"' || *at == '\'' || *at == '`';
}

static struct lp_token read_token(struct lexer *lexer)
{
	static const char signs[] = "<<= >>= &^= ++ -- += -= *= /= %= &= |= ^= := == != <= >= && || -> => :: .. ";
	struct lp_token token = { lexer->at, lexer->line, 1, LP_TOKEN_LITERAL };

	if (starts_text(lexer)) {
		char quote[] = { *lexer->at++, '\0' };

		skip_past(lexer, quote, *quote != '`', *quote == '`' || lexer->language == LP_LANGUAGE_RUST);
		return token;
	}
	if (is_word_character(*token.text)) {
		bool is_number = isdigit((unsigned char)*token.text);

		for (const char *next = token.text + 1; token.size < UINT16_MAX; next++, token.size++)
			if (!is_word_character(*next) &&
			    !(is_number && (*next == '\'' || (*next == '.' && next[1] != '.'))))
				break;
		token.kind = is_number ? LP_TOKEN_LITERAL : LP_TOKEN_WORD;
	} else {
		token.kind = LP_TOKEN_SIGN;
		token.size = strnlen(token.text, strlen("<<="));
		while (token.size > 1 && !lp_token_is_among(&token, signs))
			token.size--;
	}
	lexer->at += token.size;
	return token;
}

static void add_margin(struct lp_tokens *tokens, uint32_t line)
{
	for (int i = 0; i < LP_TOKEN_MARGIN; i++)
		LP_PUSH(tokens, { " ", line, 1, LP_TOKEN_SIGN });
}

void lp_tokenize(const struct lp_source *source, enum lp_language language, struct lp_tokens *tokens)
{
	struct lexer lexer = { source, language, 0, "" };

	add_margin(tokens, 0);
	while (next_line(&lexer)) {
		while (*(lexer.at += strspn(lexer.at, " \t\f\v")) && !lp_starts_with(lexer.at, "//")) {
			if (lp_starts_with(lexer.at, "/*")) {
				lexer.at += strlen("/*");
				skip_past(&lexer, "*/", false, true);
			} else if (*lexer.at == '#' && language != LP_LANGUAGE_RUST) {
				skip_directive(&lexer);
			} else {
				LP_PUSH(tokens, read_token(&lexer));
			}
		}

		struct lp_token last = tokens->items[tokens->count - 1];

		if (language == LP_LANGUAGE_GO &&
		    (last.kind != LP_TOKEN_SIGN || lp_token_is_among(&last, "++ -- ) ] } ")))
			LP_PUSH(tokens, { ";", last.line, 1, LP_TOKEN_SIGN });
	}
	add_margin(tokens, UINT32_MAX);
}
