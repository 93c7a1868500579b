/* A spec's point: a name, then parts in any order, and what their combination means. */
#include "parser.h"

#include <limits.h>

/* Where each part starts in the text; NULL for one that was not given. */
struct point_parts {
	const char *name, *file, *line, *offset, *pattern, *returns;
	size_t name_length;
};

struct name_text {
	const char *plain, *glob;
};

static struct lp_error *parse_name(struct spec_parser *parser, struct name_text *ret)
{
	const char *written = take_text(parser, lp_spec_name_length(parser->at));
	char *plain = lp_arena_strdup(&parser->spec->arena, written);

	*ret = (struct name_text){ .plain = plain };
	for (const char *at = written; *at; at++) {
		if (is_one_of(*at, "*?["))
			ret->glob = written;
		if (*at == '\\' && !*++at)
			return SYNTAX_ERROR(parser, parser->at - 1, "a backslash needs a character after it");
		*plain++ = *at;
	}
	*plain = '\0';
	return NULL;
}

static struct lp_error *parse_file(struct spec_parser *parser, struct lp_point *point)
{
	struct name_text file;

	point->file_column = column_of(parser, parser->at);
	LP_TRY(parse_name(parser, &file));
	point->file = file.plain;
	return *file.plain ? NULL : SYNTAX_ERROR(parser, parser->at, "expected a source file after '@'");
}

static struct lp_error *parse_line(struct spec_parser *parser, struct lp_point *point)
{
	uint64_t column;

	point->number_column = column_of(parser, parser->at);
	LP_TRY(lp_spec_number(parser, "a line number", INT_MAX, &point->number));
	if (!take(parser, ":"))
		return NULL;
	const char *start = parser->at;

	LP_TRY(lp_spec_number(parser, "a column number", INT_MAX, &column));
	point->source_column = column;
	return column ? NULL : SYNTAX_ERROR(parser, start, "columns count from 1");
}

static struct lp_error *parse_offset(struct spec_parser *parser, struct lp_point *point)
{
	point->number_column = column_of(parser, parser->at);
	return lp_spec_number(parser, "an offset in bytes", UINT64_MAX, &point->number);
}

static struct lp_error *parse_return(struct spec_parser *parser, struct lp_point *point)
{
	const char *start = parser->at;

	if (!take(parser, "return") || is_one_of(*parser->at, LP_NAME_CHARACTERS))
		return SYNTAX_ERROR(parser, start, "expected 'return' after '%%'");
	return NULL;
}

/*
 * Quotes keep blanks inside the pattern. They are also the source's own text, as in *puts("a b")*, unless the
 * pattern's end or a * stands outside them, where dropping them loses no match.
 */
static struct lp_error *parse_pattern(struct spec_parser *parser, struct lp_point *point)
{
	const char *start = parser->at, *open = NULL, *at;
	char *out = lp_arena_alloc(&parser->spec->arena, strlen(start) + 1, 1);

	point->pattern = out;
	point->number_column = column_of(parser, start);
	for (at = start; *at && (open || !(ends_word(*at) || *at == '@')); at++) {
		bool is_text = true;

		if (*at == '\\' && at[1]) {
			*out++ = *at++;
		} else if (!open && is_one_of(*at, "\"'")) {
			open = at;
			is_text = at > start && at[-1] != '*';
		} else if (open && *at == *open) {
			open = NULL;
			is_text = !ends_word(at[1]) && !is_one_of(at[1], "*@");
		} else if (!open && lp_starts_with(at, "%return") && ends_word(at[strlen("%return")])) {
			break;
		}
		if (is_text)
			*out++ = *at;
	}
	parser->at = at;
	if (open)
		return SYNTAX_ERROR(parser, open, "this quote is never closed");
	return *point->pattern ? NULL : SYNTAX_ERROR(parser, start, "expected a pattern after ';'");
}

static struct lp_error *parse_part(struct spec_parser *parser, struct point_parts *parts)
{
	const struct {
		char mark;
		const char *name, **seen;
		struct lp_error *(*parse)(struct spec_parser *parser, struct lp_point *point);
	} kinds[] = {
		{ '@', "source file", &parts->file, parse_file },  { ':', "line", &parts->line, parse_line },
		{ '+', "offset", &parts->offset, parse_offset },   { ';', "pattern", &parts->pattern, parse_pattern },
		{ '%', "%return", &parts->returns, parse_return },
	};

	for (size_t i = 0; i < LP_COUNT(kinds); i++) {
		if (*parser->at != kinds[i].mark)
			continue;
		if (*kinds[i].seen)
			return SYNTAX_ERROR(parser, parser->at, "a point can have only one %s", kinds[i].name);
		*kinds[i].seen = parser->at++;
		return kinds[i].parse(parser, &parser->spec->point);
	}
	return lp_error_hint(SYNTAX_ERROR(parser, parser->at, "unexpected text after the point"),
			     "a blank separates the point from its arguments");
}

/* An escaped dot, as in Go's main\.c, makes it a function after all. */
static bool names_source_file(const char *name, size_t length)
{
	static const char *const suffixes[] = { ".c",	".h",	".cc",	".cpp", ".cxx", ".c++", ".C", ".hh", ".hpp",
						".hxx", ".tcc", ".inc", ".inl", ".rs",	".go",	".S", ".s" };

	for (size_t i = 0; i < LP_COUNT(suffixes); i++) {
		size_t size = strlen(suffixes[i]);

		if (length > size && memcmp(name + length - size, suffixes[i], size) == 0)
			return name[length - size - 1] != '\\';
	}
	return false;
}

/* NAME:N stays open, since only the binary can tell a file from a function. */
static void settle_name(struct lp_point *point, const struct point_parts *parts)
{
	bool is_plain_line = parts->line && !point->source_column;

	if (!point->function || parts->file || is_plain_line)
		return;
	if (point->source_column || names_source_file(parts->name, parts->name_length)) {
		point->file = LP_TAKE(point->function);
		point->file_column = point->column;
		point->function_glob = NULL;
	}
}

static struct lp_error *meaningless(const struct spec_parser *parser, const char *at, const char *message,
				    const char *hint)
{
	return lp_error_hint(SYNTAX_ERROR(parser, at, "%s", message), "%s", hint);
}

static struct lp_error *check_meaning(const struct spec_parser *parser, const struct point_parts *parts)
{
	const struct lp_point *point = &parser->spec->point;
	const char *line = parts->line ?: parts->pattern;

	if (parts->line && parts->pattern)
		return meaningless(parser, LP_MAX(parts->line, parts->pattern), "a line cannot have a pattern",
				   "both choose lines: keep one");
	if (line && parts->offset)
		return meaningless(parser, parts->offset, "a line cannot have an offset",
				   "use FUNC:LINE for a source line, or FUNC+OFFSET for an instruction");
	if (parts->offset && !point->function)
		return meaningless(parser, parts->offset, "an offset needs a function",
				   "write FUNC+OFFSET, or 0xADDRESS");
	if (parts->returns && !point->function)
		return meaningless(parser, parts->returns, "%return needs a function", "write FUNC%return");
	if (parts->returns && (line || parts->offset))
		return meaningless(parser, parts->returns, "%return cannot have an offset or a line",
				   "it fires wherever the function returns: write FUNC%return");
	if (!point->function && !point->file)
		return meaningless(parser, parts->name, "expected a function or a file",
				   "write FUNC:LINE, FILE:LINE or FUNC;PATTERN");
	if (!point->function && !line)
		return meaningless(parser, parser->at, "a file needs a function, a line or a pattern",
				   "write FUNC@FILE, FILE:LINE or FILE;PATTERN");
	if (point->function && point->source_column)
		return meaningless(parser, parts->line, "a column needs a line of a file", "write FILE:LINE:COLUMN");
	return NULL;
}

static enum lp_point_kind kind_of(const struct lp_point *point, const struct point_parts *parts)
{
	if (parts->line)
		return point->function ? LP_POINT_RELATIVE_LINE : LP_POINT_LINE;
	if (parts->pattern)
		return LP_POINT_PATTERN;
	if (parts->offset)
		return LP_POINT_OFFSET;
	return parts->returns ? LP_POINT_RETURN : LP_POINT_ENTRY;
}

static struct lp_error *parse_source_point(struct spec_parser *parser, struct lp_point *point)
{
	struct point_parts parts = { .name = parser->at };
	struct name_text name;

	LP_TRY(parse_name(parser, &name));
	parts.name_length = parser->at - parts.name;
	point->function = parts.name_length ? name.plain : NULL;
	point->function_glob = name.glob;
	while (!ends_word(*parser->at))
		LP_TRY(parse_part(parser, &parts));
	settle_name(point, &parts);
	point->kind = kind_of(point, &parts);
	return check_meaning(parser, &parts);
}

static struct lp_error *parse_address(struct spec_parser *parser, struct lp_point *point)
{
	point->kind = LP_POINT_ADDRESS;
	point->number_column = point->column;
	LP_TRY(lp_spec_number(parser, "a hexadecimal address", UINT64_MAX, &point->number));
	if (ends_word(*parser->at))
		return NULL;
	if (*parser->at == '+')
		return meaningless(parser, parser->at, "an offset needs a function", "add it to the address");
	if (*parser->at == '%')
		return meaningless(parser, parser->at, "%return needs a function", "write FUNC%return");
	return SYNTAX_ERROR(parser, parser->at, "unexpected text after the address");
}

static struct lp_error *parse_mark(struct spec_parser *parser, struct lp_point *point)
{
	static const char characters[] = LP_NAME_CHARACTERS "-.*?[]";

	point->kind = LP_POINT_MARK;
	take(parser, "%");
	point->provider = take_text(parser, strspn(parser->at, characters));
	if (!*point->provider || !take(parser, ":"))
		return SYNTAX_ERROR(parser, parser->at, "expected %%PROVIDER:MARK");
	point->mark = take_text(parser, strspn(parser->at, characters));
	if (!*point->mark)
		return SYNTAX_ERROR(parser, parser->at, "expected the name of a mark");
	return ends_word(*parser->at) ? NULL : SYNTAX_ERROR(parser, parser->at, "unexpected text after the mark");
}

struct lp_error *lp_spec_point(struct spec_parser *parser)
{
	struct lp_point *point = &parser->spec->point;
	const char *at = parser->at;
	bool is_return = lp_starts_with(at, "%return") && !is_one_of(at[strlen("%return")], LP_NAME_CHARACTERS ":");

	point->column = column_of(parser, at);
	if (at[0] == '0' && is_one_of(at[1], "xX"))
		return parse_address(parser, point);
	if (at[0] == '%' && !is_return)
		return parse_mark(parser, point);
	return parse_source_point(parser, point);
}
