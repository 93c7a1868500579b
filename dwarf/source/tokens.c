#include "internal/dwarf/tokens.h"

#include "internal/base/string.h"

#include <ctype.h>

struct token_reader {
	const struct lp_function_text *text;
	struct lp_source_tokens *tokens;
	unsigned int line;
	const char *at; /* NULL past the last line */
};

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

bool lp_token_is_word(const struct lp_source_token *token)
{
	return is_word_character(*token->text);
}

bool lp_token_is(const struct lp_source_token *token, const char *words)
{
	for (const char *end; *words; words = end + !!*end) {
		end = strchrnul(words, ' ');
		if (end - words == token->length && !memcmp(words, token->text, token->length))
			return true;
	}
	return false;
}

static void next_line(struct token_reader *reader)
{
	reader->at =
		reader->line++ < reader->text->last_line ? lp_source_line(reader->text->source, reader->line) : NULL;
}

static void skip_past(struct token_reader *reader, const char *end, bool has_escapes)
{
	while (reader->at && !lp_starts_with(reader->at, end))
		if (*reader->at)
			reader->at += has_escapes && *reader->at == '\\' && reader->at[1] ? 2 : 1;
		else
			next_line(reader);
	if (reader->at)
		reader->at += strlen(end);
}

/* What follows the # of a directive; "" on any other line. */
static const char *directive_of(const char *line)
{
	line += strspn(line, " \t");
	return *line == '#' ? line + 1 + strspn(line + 1, " \t") : "";
}

/* An #if or #else leaves the reader on the last line of its branch, if that has no code. */
static void skip_directive(struct token_reader *reader)
{
	static const char *const jumps[] = { "return", "goto", "break", "continue", "case", "default", "else" };
	const char *directive = directive_of(reader->at);
	bool is_branch = lp_starts_with(directive, "if") || lp_starts_with(directive, "el"), may_jump = false;

	if (lp_starts_with(directive, "include"))
		LP_PUSH(reader->tokens, { "#", 1, .line = reader->line });
	while (reader->at && lp_ends_with(reader->at, "\\"))
		next_line(reader);

	struct token_reader ahead = *reader;

	for (int depth = 0; is_branch && (next_line(&ahead), ahead.at);) {
		directive = directive_of(ahead.at);
		if (reader->text->has_code[ahead.line - reader->text->first_line])
			break;
		if (!depth && (lp_starts_with(directive, "el") || lp_starts_with(directive, "endif"))) {
			if (may_jump)
				LP_PUSH(reader->tokens, { "#", 1, .line = reader->line });
			reader->line = ahead.line - 1;
			break;
		}
		depth += lp_starts_with(directive, "if") - lp_starts_with(directive, "endif");
		for (size_t i = 0; !*directive && i < LP_COUNT(jumps); i++)
			may_jump |= strstr(ahead.at, jumps[i]) != NULL;
	}
	next_line(reader);
}

/* Go ends a statement with its line, unless an operator or a comma is last. */
static void end_line(struct token_reader *reader)
{
	const struct lp_source_token *last =
		reader->tokens->count ? &reader->tokens->items[reader->tokens->count - 1] : NULL;

	if (reader->text->language == LP_LANGUAGE_GO && last &&
	    (lp_token_is_word(last) || lp_token_is(last, "++ --") || strchr(")]}\"'`", *last->text)))
		LP_PUSH(reader->tokens, { ";", 1, .line = reader->line, .column = UINT16_MAX });
	next_line(reader);
}

/* Follows the prefix of R"x(...)x" in C++, or of r#"..."# in Rust. */
static void skip_raw_string(struct token_reader *reader, const struct lp_source_token *prefix)
{
	const char *at = reader->at;
	bool is_rust = reader->text->language == LP_LANGUAGE_RUST;
	int length = is_rust ? strspn(at, "#") : strcspn(at, "(");

	if (!lp_token_is(prefix, is_rust ? "r br" : "R LR uR UR u8R") || at[is_rust ? length : 0] != '"')
		return;

	LP_SCOPED_FREE char *end = is_rust ? lp_format("\"%.*s", length, at) : lp_format(")%.*s\"", length - 1, at + 1);

	reader->at += length + is_rust;
	skip_past(reader, end, false);
}

static bool is_lifetime(const struct token_reader *reader)
{
	const char *at = reader->at;

	return reader->text->language == LP_LANGUAGE_RUST && *at == '\'' &&
	       (isalpha((unsigned char)at[1]) || at[1] == '_') && at[2] != '\'';
}

static void read_token(struct token_reader *reader)
{
	const char *at = reader->at;
	struct lp_source_token token = { at, 2, reader->line,
					 at - lp_source_line(reader->text->source, reader->line) + 1, 0 };
	bool is_quote = strchr("\"'`", *at) && !is_lifetime(reader);

	if (is_word_character(*at) || is_lifetime(reader))
		for (token.length = 1;
		     is_word_character(at[token.length]) || (at[token.length] == '\'' && isdigit((unsigned char)*at));)
			token.length++;
	else if (!at[1] || !lp_token_is(&token, ":: := => ++ --"))
		token.length = 1;
	reader->at += token.length;
	if (is_quote)
		skip_past(reader, (char[]){ *at, 0 }, *at != '`');
	else
		skip_raw_string(reader, &token);
	if (is_quote && reader->line == token.line)
		token.length = reader->at - at;
	LP_PUSH(reader->tokens, token);
}

void lp_read_tokens(const struct lp_function_text *text, struct lp_source_tokens *tokens)
{
	struct token_reader *reader = &(struct token_reader){ text, tokens, text->first_line - 1, NULL };
	enum lp_language language = text->language;

	for (next_line(reader); reader->at;) {
		if (!*reader->at || lp_starts_with(reader->at, "//"))
			end_line(reader);
		else if (lp_starts_with(reader->at, "/*"))
			skip_past((reader->at += 2, reader), "*/", false);
		else if (*reader->at == '#' && language != LP_LANGUAGE_RUST)
			skip_directive(reader);
		else if (isspace((unsigned char)*reader->at))
			reader->at++;
		else
			read_token(reader);
	}
}

/* Braces before the body, as in `count{ 0 }, size{ 1 } {` or `interface{} {`, have more of the head after them. */
bool lp_read_function_body(const struct lp_function_text *text, struct lp_source_tokens *tokens)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_source_token *) open = { 0 };

	lp_read_tokens(text, tokens);
	LP_EACH(token, tokens) {
		if (lp_token_is(token, "( [ {"))
			LP_PUSH(&open, token);
		if (!lp_token_is(token, ") ] }"))
			continue;
		if (!open.count)
			return false;

		struct lp_source_token *opening = open.items[--open.count];

		opening->span = token - opening;
		if (open.count || *opening->text != '{' ||
		    (token + 1 < tokens->items + tokens->count && lp_token_is(token + 1, ", {")))
			continue;
		tokens->count = opening->span + 1;
		memmove(tokens->items, opening, tokens->count * sizeof(*opening));
		return true;
	}
	return false;
}
