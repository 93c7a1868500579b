/* One pass over untrusted bytes, in the style of a terminal, a quoted string or JSON. */
#include "internal/base/escape.h"

enum escaping { TERMINAL, QUOTED, JSON };

/* The length of the UTF-8 sequence that starts here, or 0 if it is not one. mbrtowc would depend on the locale. */
static size_t decode(const uint8_t *bytes, size_t size, uint32_t *code)
{
	static const uint32_t smallest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = __builtin_clz(~((uint32_t)bytes[0] << 24));

	*code = bytes[0] & (0x7fU >> length);
	if (length == 0)
		return 1;
	if (length == 1 || length > 4 || length > size)
		return 0;
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (bytes[i] & 0x3f);
	}
	return *code < smallest[length] || *code > 0x10ffff || (*code >= 0xd800 && *code < 0xe000) ? 0 : length;
}

/* C0 and C1 controls, and the characters that break lines or reorder the text around them. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static size_t escape_one(struct lp_text *out, const uint8_t *bytes, size_t size, enum escaping style)
{
	uint32_t code;
	size_t length = decode(bytes, size, &code);

	if (bytes[0] == '\n' || bytes[0] == '\t') {
		lp_text_add(out, bytes[0] == '\n' ? "\\n" : "\\t");
	} else if (length && !is_control(code)) {
		if (style != TERMINAL && (code == '"' || code == '\\'))
			lp_text_char(out, '\\');
		lp_text_bytes(out, bytes, length);
	} else if (style == JSON) {
		lp_text_printf(out, "\\u%04x", length ? code : 0xfffd);
	} else {
		for (size_t i = 0; i < (length ?: 1); i++) {
			lp_text_add(out, "\\x");
			lp_text_hex_bytes(out, bytes + i, 1);
		}
	}
	return length ?: 1;
}

static void escape(struct lp_text *out, const char *text, size_t size, enum escaping style)
{
	const uint8_t *bytes = (const uint8_t *)text;

	if (style != TERMINAL)
		lp_text_char(out, '"');
	for (size_t at = 0; at < size;) {
		size_t end = at;

		while (end < size && bytes[end] >= ' ' && bytes[end] < 0x7f && bytes[end] != '"' && bytes[end] != '\\')
			end++;
		lp_text_bytes(out, bytes + at, end - at);
		at = end < size ? end + escape_one(out, bytes + end, size - end, style) : end;
	}
	if (style != TERMINAL)
		lp_text_char(out, '"');
}

void lp_escape_terminal(struct lp_text *out, const char *bytes, size_t size)
{
	escape(out, bytes, size, TERMINAL);
}

void lp_text_safe(struct lp_text *out, const char *string)
{
	escape(out, string, strlen(string), TERMINAL);
}

void lp_text_safef(struct lp_text *out, const char *format, ...)
{
	va_list values;

	va_start(values, format);
	for (const char *at; (at = strchr(format, '%')); format = at + 1) {
		lp_text_bytes(out, format, at - format);
		size_t is_wide = strspn(++at, "jlz");

		at += is_wide;
		if (*at == 's')
			lp_text_safe(out, va_arg(values, const char *));
		else if (*at == 'd')
			lp_text_signed(out, is_wide ? va_arg(values, int64_t) : va_arg(values, int));
		else if (*at == 'u' || *at == 'x')
			(*at == 'u' ? lp_text_unsigned : lp_text_hex)(out, is_wide ? va_arg(values, uint64_t)
										   : va_arg(values, unsigned int));
		else
			lp_text_char(out, *at);
	}
	va_end(values);
	lp_text_add(out, format);
}

void lp_text_safe_lines(struct lp_text *out, const char *first_prefix, const char *prefix, const char *lines)
{
	for (const char *lead = first_prefix; *lines; lead = prefix) {
		size_t length = strcspn(lines, "\n");

		lp_text_add(out, lead);
		lp_escape_terminal(out, lines, length);
		lp_text_char(out, '\n');
		lines += length + (lines[length] == '\n');
	}
}

void lp_text_safe_source(struct lp_text *out, const char *line)
{
	enum { TAB_WIDTH = 8 };

	for (size_t start = out->size, length; *line; line += length + (line[length] == '\t')) {
		length = strcspn(line, "\t");
		lp_escape_terminal(out, line, length);
		if (line[length] == '\t')
			lp_text_repeat(out, ' ', TAB_WIDTH - (out->size - start) % TAB_WIDTH);
	}
}

void lp_text_shorten(struct lp_text *text, size_t size)
{
	if (text->size <= size)
		return;
	for (text->size = size; (text->data[text->size] & 0xc0) == 0x80;)
		text->size--;
	lp_text_add(text, "...");
}

void lp_escape_xml(struct lp_text *out, const char *safe, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (strchr("<>&\"'", safe[i])) {
			lp_text_printf(out, "&#%d;", safe[i]);
		} else if (size - i >= 3 && memcmp(safe + i, "\xef\xbf", 2) == 0 && (uint8_t)safe[i + 2] >= 0xbe) {
			lp_text_add(out, "\xef\xbf\xbd"); /* XML forbids U+FFFE and U+FFFF */
			i += 2;
		} else {
			lp_text_char(out, safe[i]);
		}
	}
}

void lp_escape_quoted(struct lp_text *out, const char *bytes, size_t size)
{
	escape(out, bytes, size, QUOTED);
}

void lp_escape_json(struct lp_text *out, const char *bytes, size_t size)
{
	escape(out, bytes, size, JSON);
}
