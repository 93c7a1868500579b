#include "internal/dwarf/tokens.h"

#include "internal/base/string.h"

#include <ctype.h>

struct token_reader {
	const struct lp_source *source;
	struct lp_lexed_file *file;
	struct lp_source_tokens *tokens; /* the file's code, or its directives */
	unsigned int line;
	const char *at; /* NULL past the last line */
};

static bool is_word_character(char character)
{
	return isalnum((unsigned char)character) || character == '_' || character & 0x80;
}

size_t lp_word_length(const char *text)
{
	size_t length = 0;

	while (is_word_character(text[length]))
		length++;
	return length;
}

bool lp_token_is_word(const struct lp_source_token *token)
{
	return is_word_character(*token->text);
}

bool lp_token_is_name(const struct lp_source_token *token)
{
	return lp_token_is_word(token) && !isdigit((unsigned char)*token->text);
}

bool lp_token_is(const struct lp_source_token *token, const char *words)
{
	if (!strchr(words, *token->text))
		return false;
	for (const char *end; *words; words = end + !!*end) {
		end = strchrnul(words, ' ');
		if (end - words == token->length && !memcmp(words, token->text, token->length))
			return true;
	}
	return false;
}

bool lp_tokens_are_alike(const struct lp_source_token *a, const struct lp_source_token *b)
{
	return a->length == b->length && !memcmp(a->text, b->text, a->length);
}

static void next_line(struct token_reader *reader)
{
	reader->at = lp_source_line(reader->source, ++reader->line);
}

/* With escapes it is a quote, which only Rust lets run on without a backslash. So a stray one spoils just its line. */
static void skip_past(struct token_reader *reader, const char *end, bool has_escapes)
{
	while (reader->at && (*reader->at != *end || !lp_starts_with(reader->at, end)))
		if (*reader->at)
			reader->at += has_escapes && *reader->at == '\\' && reader->at[1] ? 2 : 1;
		else if (has_escapes && reader->file->language != LP_LANGUAGE_RUST &&
			 !lp_ends_with(lp_source_line(reader->source, reader->line), "\\"))
			return;
		else
			next_line(reader);
	if (reader->at)
		reader->at += strlen(end);
}

/* A directive ends with its line. So does a statement of Go, unless an operator or a comma is last. */
static void end_line(struct token_reader *reader)
{
	const struct lp_source_token *last = &reader->tokens->items[reader->tokens->count - 1];

	if (reader->tokens == &reader->file->directives)
		LP_PUSH(reader->tokens, { " ", .line = reader->line });
	else if (reader->file->language == LP_LANGUAGE_GO &&
		 (lp_token_is_word(last) || lp_token_is(last, "++ --") || strchr(")]}\"'`", *last->text)))
		LP_PUSH(reader->tokens, { ";", 1, .line = reader->line, .column = UINT16_MAX });
	reader->tokens = &reader->file->code;
	next_line(reader);
}

/* Follows the prefix of R"x(...)x" in C++, or of r#"..."# in Rust. */
static void skip_raw_string(struct token_reader *reader, const struct lp_source_token *prefix)
{
	const char *at = reader->at;
	bool is_rust = reader->file->language == LP_LANGUAGE_RUST;
	int hashes = is_rust ? strspn(at, "#") : 0;

	if (at[hashes] != '"' || !lp_token_is(prefix, is_rust ? "r br" : "R LR uR UR u8R"))
		return;

	int length = is_rust ? hashes + 1 : (int)strcspn(at, "(");
	LP_SCOPED_FREE char *end = is_rust ? lp_format("\"%.*s", hashes, at) : lp_format(")%.*s\"", length - 1, at + 1);

	reader->at += length;
	skip_past(reader, end, false);
}

static size_t number_length(const char *text)
{
	size_t length = lp_word_length(text);

	while (text[length] == '\'' || (text[length] == '.' && text[length + 1] != '.'))
		length += 1 + lp_word_length(text + length + 1);
	return length;
}

static size_t sign_length(const char *text)
{
	static const char signs[] = ":: := => -> .. ++ -- && || == != <= >= << >> &^ += -= *= /= %= &= |= ^=";
	struct lp_source_token pair = { text, .length = 2 };

	if (!text[1] || !strchr(":=><.+-&|^", text[1]) || !lp_token_is(&pair, signs))
		return 1;
	return text[2] == '=' && lp_token_is(&pair, "<< >> &^") ? 3 : 2;
}

static void read_token(struct token_reader *reader)
{
	const char *at = reader->at;
	struct lp_source_token token = { at, 1, reader->line, at - lp_source_line(reader->source, reader->line) + 1,
					 0 };
	bool is_lifetime = reader->file->language == LP_LANGUAGE_RUST && *at == '\'' &&
			   (isalpha((unsigned char)at[1]) || at[1] == '_') && at[2] != '\'';
	bool is_quote = strchr("\"'`", *at) && !is_lifetime;

	if (isdigit((unsigned char)*at))
		token.length = number_length(at);
	else if (is_word_character(*at) || is_lifetime)
		token.length += lp_word_length(at + 1);
	else
		token.length = sign_length(at);
	reader->at += token.length;
	if (is_quote)
		skip_past(reader, (char[]){ *at, 0 }, *at != '`' || reader->file->language != LP_LANGUAGE_GO);
	else
		skip_raw_string(reader, &token);
	if (is_quote && reader->line == token.line)
		token.length = reader->at - at;
	LP_PUSH(reader->tokens, token);
	if (*at == '#' && lp_is_c_or_cxx(reader->file->language))
		reader->tokens = &reader->file->directives;
}

void lp_lex_file(const struct lp_source *source, enum lp_language language, struct lp_lexed_file *ret)
{
	struct token_reader *reader = &(struct token_reader){ source, ret, &ret->code, 0, NULL };

	*ret = (struct lp_lexed_file){ .language = language };
	LP_PUSH(&ret->code, { " ", .line = 0 });
	LP_PUSH(&ret->directives, { " ", .line = 0 });
	for (next_line(reader); reader->at;) {
		const char *at = reader->at;

		if (!*at || (*at == '/' && at[1] == '/'))
			end_line(reader);
		else if (*at == '/' && at[1] == '*')
			skip_past((reader->at += 2, reader), "*/", false);
		else if (*at == '\\' && !at[1])
			next_line(reader);
		else if (isspace((unsigned char)*at))
			reader->at++;
		else
			read_token(reader);
	}
	LP_PUSH(&ret->code, { " ", .line = UINT32_MAX });
	LP_PUSH(&ret->directives, { " ", .line = UINT32_MAX });
}

void lp_lexed_file_release(struct lp_lexed_file *file)
{
	LP_RELEASE(&file->code);
	LP_RELEASE(&file->directives);
}

const struct lp_source_token *lp_token_from_line(const struct lp_lexed_file *file, unsigned int line)
{
	return file->code.items + LP_COUNT_LEADING(token, &file->code, token->line < line);
}

/* Whether it stands for a directive whose name starts like that. */
static bool is_directive(const struct lp_source_token *token, const char *start)
{
	return *token->text == '#' && lp_starts_with(token->text + 1 + strspn(token->text + 1, " \t"), start);
}

/* The directive that ends the branch which this one starts; NULL if the branch has code. */
static const struct lp_source_token *end_of_dead_branch(const struct lp_excerpt *excerpt,
							const struct lp_source_token *token, bool *may_jump)
{
	for (int depth = 0; ++token < excerpt->end && !excerpt->has_code[token->line];) {
		if (!depth && (is_directive(token, "el") || is_directive(token, "endif")))
			return token;
		depth += is_directive(token, "if") - is_directive(token, "endif");
		*may_jump |= lp_token_is(token, "return goto break continue case default else");
	}
	return NULL;
}

void lp_select_tokens(const struct lp_excerpt *excerpt, struct lp_source_tokens *tokens)
{
	for (const struct lp_source_token *token = excerpt->first, *next; token < excerpt->end; token = next) {
		bool is_branch = excerpt->has_code && (is_directive(token, "if") || is_directive(token, "el"));
		bool may_jump = false;

		next = is_branch ? end_of_dead_branch(excerpt, token, &may_jump) : NULL;
		if (*token->text != '#' || !lp_is_c_or_cxx(excerpt->file->language) || is_directive(token, "include") ||
		    (next && may_jump))
			LP_PUSH(tokens, *token);
		next = next ?: token + 1;
	}
}
