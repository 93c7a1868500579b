/* Appending bytes and numbers to a buffer. */
#include "internal/base/text.h"
#include "internal/base/vector.h"

static const char hex_digits[] = "0123456789abcdef";

void lp_text_grow(struct lp_text *text, size_t extra)
{
	/* One byte stays free for the terminator. */
	if (text->capacity - text->size <= extra)
		text->data = lp_vector_grow(text->data, &text->capacity, LP_MAX(text->size + extra + 1, 64), 1);
}

void lp_text_repeat(struct lp_text *text, char character, size_t count)
{
	lp_text_grow(text, count);
	memset(text->data + text->size, character, count);
	text->size += count;
}

/* Written in place, from the last digit: copying bytes that were just stored one by one stalls the processor. */
static inline void add_digits(struct lp_text *text, uint64_t number, unsigned int base, size_t count)
{
	if (text->capacity - text->size <= count)
		lp_text_grow(text, count);
	char *digits = text->data + text->size;

	text->size += count;
	for (; count--; number /= base)
		digits[count] = hex_digits[number % base];
}

void lp_text_unsigned(struct lp_text *text, uint64_t number)
{
	enum { MOST_DIGITS = 20 };
	size_t count = 1;

	for (uint64_t limit = 10; number >= limit && count < MOST_DIGITS; limit *= 10)
		count++;
	add_digits(text, number, 10, count);
}

void lp_text_signed(struct lp_text *text, int64_t number)
{
	if (number < 0)
		lp_text_char(text, '-');
	lp_text_unsigned(text, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void lp_text_hex(struct lp_text *text, uint64_t number)
{
	add_digits(text, number, 16, 16 - __builtin_clzll(number | 1) / 4);
}

void lp_text_hex_bytes(struct lp_text *text, const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		lp_text_char(text, hex_digits[bytes[i] >> 4]);
		lp_text_char(text, hex_digits[bytes[i] & 0xf]);
	}
}

void lp_text_printf(struct lp_text *text, const char *format, ...)
{
	LP_SCOPED_FREE char *formatted = LP_FORMAT_ARGUMENTS(format);

	lp_text_add(text, formatted);
}

const char *lp_text_string(struct lp_text *text)
{
	lp_text_grow(text, 0);
	text->data[text->size] = '\0';
	return text->data;
}

char *lp_text_take(struct lp_text *text)
{
	lp_text_string(text);
	char *string = text->data;

	*text = (struct lp_text){ 0 };
	return string;
}

void lp_text_release(struct lp_text *text)
{
	free(text->data);
	*text = (struct lp_text){ 0 };
}
