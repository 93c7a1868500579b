/* Splits a session file into statements, and those into words. */
#include "statement.h"

#include "internal/base/string.h"

#include <ctype.h>

struct lp_error *lp_error_in_file(struct lp_error *err, struct lp_file_place place)
{
	const struct lp_session_statement *statement = place.statement;

	if (!err)
		return NULL;
	size_t offset = LP_MIN((size_t)(place.at - statement->text), strlen(statement->text));

	err->column = (statement->origins ? statement->origins[offset] : offset) + 1;
	return lp_error_subject(lp_error_prefix(err, "%s:%u:%zu", statement->path, statement->line, err->column),
				statement->written);
}

struct lp_error *lp_error_in_probe(struct lp_error *err, struct lp_file_place spec_place)
{
	if (err && err->column)
		spec_place.at += LP_MIN(err->column - 1, strlen(spec_place.at));
	return lp_error_in_file(err, spec_place);
}

struct lp_error *lp_syntax_error(struct lp_file_place place, const char *format, ...)
{
	LP_SCOPED_FREE char *message = LP_FORMAT_ARGUMENTS(format);

	return lp_error_in_file(lp_error_new(LP_SYNTAX, "%s", message), place);
}

size_t lp_name_length(const char *text)
{
	size_t length = 0;

	while (text[length] == '_' || (length ? isalnum : isalpha)((unsigned char)text[length]))
		length++;
	return length;
}

void lp_skip_blanks(struct lp_file_place *place)
{
	place->at += strspn(place->at, " \t");
}

/* A line ends with LF, CRLF or CR. */
static struct lp_bytes take_line(struct lp_bytes *rest)
{
	struct lp_bytes line = { rest->data, 0 };

	while (line.size < rest->size && rest->data[line.size] != '\n' && rest->data[line.size] != '\r')
		line.size++;
	size_t taken = LP_MIN(line.size + 1, rest->size);

	taken += taken < rest->size && rest->data[line.size] == '\r' && rest->data[taken] == '\n';
	*rest = (struct lp_bytes){ rest->data + taken, rest->size - taken };
	return line;
}

struct expansion {
	struct lp_text text;
	LP_VECTOR(uint16_t) origins;
};

static void expansion_release(struct expansion *expansion)
{
	lp_text_release(&expansion->text);
	LP_RELEASE(&expansion->origins);
}
LP_DEFINE_SCOPED_VALUE(expansion)

static void emit(struct expansion *out, char character, struct lp_file_place from)
{
	lp_text_char(&out->text, character);
	LP_PUSH(&out->origins, from.at - from.statement->written);
}

/* From the $ of ${NAME} to its closing brace. */
static struct lp_error *expand_variable(struct lp_map *variables, struct lp_file_place *place, struct expansion *out)
{
	const char *name = place->at + 2;
	int length = (int)lp_name_length(name);

	if (!length || name[length] != '}')
		return lp_error_hint(lp_syntax_error(*place, "a variable is written ${NAME}"),
				     "$${ stands for a plain ${");
	struct lp_session_variable *variable = lp_map_find(variables, name, length);

	if (!variable)
		return lp_error_hint(lp_syntax_error(*place, "the variable '%.*s' has no value", length, name),
				     "put %.*s=VALUE on the command line, or 'set %.*s VALUE' above this line", length,
				     name, length, name);
	if (out->text.size + strlen(variable->value) > LP_MAX_SESSION_LINE)
		return lp_syntax_error(*place, "with its variables, the line is longer than the limit of %d bytes",
				       LP_MAX_SESSION_LINE);
	variable->is_used = true;
	for (const char *next = variable->value; *next; next++)
		emit(out, *next, *place);
	place->at = name + length;
	return NULL;
}

/* Of the blank that starts the text, or 0. Text pasted from a web page has no-break spaces. */
static size_t blank_length(const char *text)
{
	return strncmp(text, "\u00a0", 2) == 0 ? 2 : *text == ' ' || *text == '\t';
}

static struct lp_error *expand(struct lp_map *variables, struct lp_file_place place, struct expansion *out)
{
	char quote = 0;

	for (bool starts_word = true; *place.at; place.at++) {
		const char *at = place.at;

		if (!quote && blank_length(at)) {
			if (out->text.size)
				emit(out, ' ', place);
			place.at += blank_length(at) - 1;
			starts_word = true;
			continue;
		}
		if (starts_word && *at == '#')
			break;
		starts_word = false;
		if (lp_starts_with(at, "${")) {
			LP_TRY(expand_variable(variables, &place, out));
			continue;
		}
		emit(out, *at, place);
		if (lp_starts_with(at, "$${")) {
			place.at += 2;
			emit(out, '{', place);
		} else if (*at == '\\' && at[1] && quote != '\'') {
			emit(out, *++place.at, place);
		} else if (quote ? *at == quote : *at == '"' || *at == '\'') {
			quote = (char)(quote ? 0 : *at);
		}
	}
	LP_PUSH(&out->origins, place.at - place.statement->written);
	while (out->text.size && out->text.data[out->text.size - 1] == ' ')
		out->text.size--;
	return NULL;
}

static struct lp_error *check_line(const struct lp_statement_reader *reader, struct lp_bytes line)
{
	const uint8_t *nul = memchr(line.data, '\0', line.size);

	if (nul)
		return lp_error_hint(lp_error_new(LP_SYNTAX, "%s:%u:%td: a NUL byte is not text", reader->path,
						  reader->line, nul - line.data + 1),
				     "if the file was saved as UTF-16, save it as UTF-8");
	if (line.size > LP_MAX_SESSION_LINE)
		return lp_error_new(LP_SYNTAX, "%s:%u:%d: the line is longer than the limit of %d bytes", reader->path,
				    reader->line, LP_MAX_SESSION_LINE + 1, LP_MAX_SESSION_LINE);
	return NULL;
}

struct lp_error *lp_statement_next(struct lp_statement_reader *reader, const struct lp_session_statement **ret)
{
	static const char byte_order_mark[3] = "\xef\xbb\xbf";

	for (*ret = NULL; reader->rest.size && !*ret;) {
		struct lp_bytes line = take_line(&reader->rest);
		LP_SCOPED(expansion) expansion = { 0 };

		reader->line++;
		if (line.size >= sizeof(byte_order_mark) &&
		    memcmp(line.data, byte_order_mark, sizeof(byte_order_mark)) == 0)
			line = (struct lp_bytes){ line.data + sizeof(byte_order_mark),
						  line.size - sizeof(byte_order_mark) };
		LP_TRY(check_line(reader, line));
		const char *written = lp_arena_strndup(reader->arena, (const char *)line.data, line.size);
		struct lp_session_statement statement = { reader->path, reader->line, written, .text = written };

		LP_TRY(expand(reader->variables, (struct lp_file_place){ &statement, written }, &expansion));
		if (!expansion.text.size)
			continue;
		statement.text = lp_arena_strdup(reader->arena, lp_text_string(&expansion.text));
		statement.origins = lp_arena_copy(reader->arena, expansion.origins.items,
						  expansion.origins.count * sizeof(uint16_t));
		*ret = lp_arena_copy(reader->arena, &statement, sizeof(statement));
	}
	return NULL;
}

/* From an opening quote to its closing one. */
static struct lp_error *take_quoted(struct lp_file_place *place, struct lp_text *word)
{
	struct lp_file_place opening = *place;

	for (place->at++; *place->at != *opening.at; place->at++) {
		if (!*place->at)
			return lp_syntax_error(opening, "this quote is never closed");
		if (*opening.at == '"' && place->at[0] == '\\' && (place->at[1] == '"' || place->at[1] == '\\'))
			place->at++;
		lp_text_char(word, *place->at);
	}
	return NULL;
}

struct lp_error *lp_take_word(struct lp_file_place *place, struct lp_arena *arena, const char **ret)
{
	LP_SCOPED(lp_text) word = { 0 };

	*ret = NULL;
	lp_skip_blanks(place);
	if (!*place->at)
		return NULL;
	for (; *place->at && !isblank((unsigned char)*place->at); place->at++) {
		if (*place->at == '"' || *place->at == '\'') {
			LP_TRY(take_quoted(place, &word));
			continue;
		}
		place->at += place->at[0] == '\\' && place->at[1];
		lp_text_char(&word, *place->at);
	}
	lp_skip_blanks(place);
	*ret = lp_arena_strdup(arena, lp_text_string(&word));
	return NULL;
}
