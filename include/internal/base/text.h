/* A growing buffer of text or bytes. A zeroed one is empty. Only lp_text_printf() goes through printf. */
#pragma once

#include "internal/base/bytes.h"
#include "internal/base/error.h"

struct lp_text {
	char *data; /* not terminated: see lp_text_string() */
	size_t size, capacity;
};

void lp_text_grow(struct lp_text *text, size_t extra);

static inline void lp_text_bytes(struct lp_text *text, const void *bytes, size_t size)
{
	if (text->capacity - text->size <= size)
		lp_text_grow(text, size);
	if (size)
		memcpy(text->data + text->size, bytes, size);
	text->size += size;
}

static inline void lp_text_add(struct lp_text *text, const char *string)
{
	lp_text_bytes(text, string, strlen(string));
}

static inline void lp_text_char(struct lp_text *text, char character)
{
	lp_text_bytes(text, &character, 1);
}

static inline struct lp_bytes lp_text_view(const struct lp_text *text)
{
	return (struct lp_bytes){ (const uint8_t *)text->data, text->size };
}

void lp_text_repeat(struct lp_text *text, char character, size_t count);
void lp_text_unsigned(struct lp_text *text, uint64_t number);
void lp_text_signed(struct lp_text *text, int64_t number);
void lp_text_hex(struct lp_text *text, uint64_t number); /* without 0x */
void lp_text_hex_bytes(struct lp_text *text, const uint8_t *bytes, size_t size);
void lp_text_printf(struct lp_text *text, const char *format, ...) LP_PRINTF(2, 3);

/* The counterparts of lp_read_uleb(), lp_read_sleb() and lp_read_string(). */
void lp_write_uleb(struct lp_text *text, uint64_t number);
void lp_write_sleb(struct lp_text *text, int64_t number);
void lp_write_string(struct lp_text *text, const char *string); /* NULL is written as "" */

const char *lp_text_string(struct lp_text *text); /* terminated; valid until the next change */
char *lp_text_take(struct lp_text *text);	  /* the same, for the caller to free; text is left empty */

void lp_text_release(struct lp_text *text);
LP_DEFINE_SCOPED_VALUE(lp_text)
