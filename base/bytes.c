/* LEB128 numbers and terminated strings, read and written. */
#include "internal/base/text.h"

static uint64_t read_leb(struct lp_cursor *cursor, bool is_signed)
{
	uint64_t number = 0;
	unsigned int shift = 0;
	uint8_t byte;

	do {
		byte = lp_read_u8(cursor);
		if (shift < 64) {
			number |= (uint64_t)(byte & 0x7f) << shift;
			shift += 7;
		}
	} while (byte & 0x80);
	if (is_signed && shift < 64 && (byte & 0x40))
		number |= UINT64_MAX << shift;
	return number;
}

uint64_t lp_read_uleb(struct lp_cursor *cursor)
{
	return read_leb(cursor, false);
}

int64_t lp_read_sleb(struct lp_cursor *cursor)
{
	return (int64_t)read_leb(cursor, true);
}

const char *lp_read_string(struct lp_cursor *cursor)
{
	size_t length = cursor->rest.size ? strnlen((const char *)cursor->rest.data, cursor->rest.size) : 0;

	return (const char *)lp_read_bytes(cursor, length + 1).data ?: "";
}

size_t lp_read_count(struct lp_cursor *cursor)
{
	uint64_t count = lp_read_uleb(cursor);

	if (count <= cursor->rest.size)
		return count;
	lp_read_bytes(cursor, count);
	return 0;
}

void lp_write_uleb(struct lp_text *text, uint64_t number)
{
	for (; number >= 0x80; number >>= 7)
		lp_text_char(text, (char)(number | 0x80));
	lp_text_char(text, (char)number);
}

void lp_write_sleb(struct lp_text *text, int64_t number)
{
	for (; number < -0x40 || number >= 0x40; number >>= 7)
		lp_text_char(text, (char)(number | 0x80));
	lp_text_char(text, (char)(number & 0x7f));
}

void lp_write_string(struct lp_text *text, const char *string)
{
	lp_text_add(text, string ?: "");
	lp_text_char(text, '\0');
}
