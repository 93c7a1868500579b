/* Numbers, characters and strings, spelled and typed as in C. */
#include "literal.h"

#include "internal/base/duration.h"
#include "internal/base/system.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { NOT_A_DIGIT = 99 };

static unsigned int digit_value(char character)
{
	if (isdigit((unsigned char)character))
		return character - '0';
	return isxdigit((unsigned char)character) ? tolower(character) - 'a' + 10 : NOT_A_DIGIT;
}

/* Two make a range. */
static bool is_point(const char *text)
{
	return text[0] == '.' && text[1] != '.';
}

static struct lp_error *not_a_number(const char *text, size_t start)
{
	size_t end = start;

	while (is_name_character(text[end]) || text[end] == '.')
		end++;
	return lp_error_at(LP_SYNTAX, start + 1, "'%.*s' is not a number", (int)(end - start), text + start);
}

static struct lp_error *parse_float(const char *text, size_t *position, struct lp_expression *node)
{
	LP_WITH_C_LOCALE;
	const char *start = text + *position;
	char *end;

	node->kind = LP_EXPRESSION_FLOAT;
	node->real = strtod(start, &end);
	node->is_single = *end == 'f' || *end == 'F';
	if (node->is_single) {
		node->real = strtof(start, NULL);
		end++;
	}
	if (is_name_character(*end) || *end == '.')
		return not_a_number(text, *position);
	if (isinf(node->real))
		return lp_error_at(LP_SYNTAX, *position + 1, "this number is too large for a %s",
				   node->is_single ? "float" : "double");
	*position = end - text;
	return NULL;
}

/* The first of int, unsigned int, long and unsigned long that holds it; a decimal is unsigned only as a last resort. */
static struct lp_integer_literal type_integer(uint64_t bits, bool is_decimal, bool says_unsigned, bool says_long)
{
	if (!says_long && !says_unsigned && bits <= INT32_MAX)
		return (struct lp_integer_literal){ bits, 4, true };
	if (!says_long && (says_unsigned || !is_decimal) && bits <= UINT32_MAX)
		return (struct lp_integer_literal){ bits, 4, false };
	return (struct lp_integer_literal){ bits, 8, !says_unsigned && bits <= INT64_MAX };
}

static bool is_integer_suffix(const char *suffix, size_t length)
{
	static const char *const suffixes[] = { "", "u", "l", "ul", "lu", "ll", "ull", "llu" };

	for (size_t i = 0; i < LP_COUNT(suffixes); i++)
		if (strlen(suffixes[i]) == length && strncasecmp(suffix, suffixes[i], length) == 0)
			return true;
	return false;
}

/* A number with a unit of time is a long, in nanoseconds. */
static bool parse_time(const char *text, size_t *position, struct lp_expression *node)
{
	LP_WITH_C_LOCALE;
	const char *start = text + *position;
	size_t digits = strspn(start, "0123456789."), length = digits;
	uint64_t nanoseconds;

	while (is_name_character(start[length]))
		length++;
	LP_SCOPED_FREE char *word = lp_strndup(start, length);

	if (!lp_time_unit(word + digits))
		return false;
	LP_SCOPED(lp_error) *err = lp_parse_duration(word, NULL, &nanoseconds);

	if (err)
		return false;
	node->kind = LP_EXPRESSION_INTEGER;
	node->integer = (struct lp_integer_literal){ nanoseconds, 8, true };
	*position += length;
	return true;
}

struct lp_error *lp_parse_number(const char *text, size_t *position, struct lp_expression *node)
{
	const char *next = text + *position;
	char after_digits = next[strspn(next, "0123456789")];

	if (parse_time(text, position, node))
		return NULL;
	if (is_point(next + strspn(next, "0123456789")) || after_digits == 'e' || after_digits == 'E')
		return parse_float(text, position, node);

	unsigned int base = *next != '0' ? 10 : tolower(next[1]) == 'x' ? 16 : tolower(next[1]) == 'b' ? 2 : 8;
	if (base == 16 || base == 2)
		next += 2;
	if (digit_value(*next) >= base)
		return not_a_number(text, *position);

	uint64_t bits = 0;
	for (; digit_value(*next) < base; next++)
		if (__builtin_mul_overflow(bits, base, &bits) ||
		    __builtin_add_overflow(bits, digit_value(*next), &bits))
			return lp_error_at(LP_SYNTAX, *position + 1, "this number does not fit in 64 bits");
	if (base == 8 && isdigit((unsigned char)*next))
		return lp_error_hint(not_a_number(text, *position), "a leading 0 means octal, as in C");

	bool says_unsigned = false, says_long = false;
	const char *suffix = next;
	for (; is_name_character(*next) || is_point(next); next++) {
		says_unsigned |= *next == 'u' || *next == 'U';
		says_long |= *next == 'l' || *next == 'L';
	}
	if (!is_integer_suffix(suffix, next - suffix))
		return not_a_number(text, *position);

	node->kind = LP_EXPRESSION_INTEGER;
	node->integer = type_integer(bits, base == 10, says_unsigned, says_long);
	*position = next - text;
	return NULL;
}

/* One byte between quotes: itself, or an escape. */
static struct lp_error *parse_byte(const char *text, size_t *position, uint8_t *byte)
{
	static const char letters[] = "abefnrtv\\'\"?", meanings[] = "\a\b\033\f\n\r\t\v\\'\"?";
	size_t column = *position + 1;

	*byte = text[(*position)++];
	if (*byte != '\\' || !text[*position])
		return NULL;

	const char *letter = strchr(letters, text[*position]);
	if (letter) {
		*byte = meanings[letter - letters];
		++*position;
		return NULL;
	}

	bool is_hex = text[*position] == 'x';
	unsigned int base = is_hex ? 16 : 8, value = 0, digits = 0;
	for (*position += is_hex; digits < (is_hex ? 2 : 3) && digit_value(text[*position]) < base; digits++)
		value = value * base + digit_value(text[(*position)++]);
	if (!digits || value > UINT8_MAX)
		return lp_error_hint(lp_error_at(LP_SYNTAX, column, "this is not an escape of C"),
				     "a backslash itself is written \\\\");
	*byte = value;
	return NULL;
}

/* The rest of a character in UTF-8, which is how Rust's char and Go's rune are written. */
static uint32_t parse_code_point(const char *text, size_t *position, uint8_t first)
{
	unsigned int following = first >= 0xf0 ? 3 : first >= 0xe0 ? 2 : 1;
	uint32_t code_point = first & (0x3f >> following);

	for (; following && (text[*position] & 0xc0) == 0x80; following--)
		code_point = code_point << 6 | (text[(*position)++] & 0x3f);
	return code_point;
}

struct lp_error *lp_parse_character(const char *text, size_t *position, struct lp_expression *node)
{
	size_t column = ++*position;
	bool is_escape = text[*position] == '\\';
	uint8_t byte;

	if (!strchr(text + *position, '\''))
		return lp_error_at(LP_SYNTAX, column, "this quote is never closed");
	if (text[*position] == '\'')
		return lp_error_at(LP_SYNTAX, column, "there is no character between these quotes");
	LP_TRY(parse_byte(text, position, &byte));
	if (is_escape && byte > INT8_MAX)
		return lp_error_hint(
			lp_error_at(LP_SYNTAX, column, "this character's value depends on the sign of char"),
			"write %d or %d", byte, byte - 256);

	uint32_t value = byte > INT8_MAX ? parse_code_point(text, position, byte) : byte;
	if (text[*position] != '\'')
		return lp_error_hint(lp_error_at(LP_SYNTAX, column, "single quotes hold one character"),
				     "a string goes in double quotes");
	++*position;
	node->kind = LP_EXPRESSION_INTEGER;
	node->integer = (struct lp_integer_literal){ value, 4, true };
	return NULL;
}

struct lp_error *lp_parse_string(const char *text, size_t *position, struct lp_arena *arena, struct lp_expression *node)
{
	size_t column = ++*position, end = *position;

	for (; text[end] != '"'; end += text[end] == '\\' && text[end + 1] ? 2 : 1)
		if (!text[end])
			return lp_error_at(LP_SYNTAX, column, "this string is never closed");

	uint8_t *bytes = lp_arena_alloc(arena, end - *position + 1, 1);
	node->kind = LP_EXPRESSION_STRING;
	node->string = (const char *)bytes;
	for (; *position < end; bytes++) {
		size_t byte_column = *position + 1;

		LP_TRY(parse_byte(text, position, bytes));
		if (!*bytes)
			return lp_error_at(LP_SYNTAX, byte_column, "a string cannot hold a NUL");
	}
	++*position;
	return NULL;
}
