/* Reading untrusted bytes. A read past the end yields zeros and sets `overrun`, so check once after a run of reads. */
#pragma once

#include "internal/base/memory.h"

#include <string.h>

struct lp_bytes { /* borrowed */
	const uint8_t *data;
	size_t size;
};

static inline struct lp_bytes lp_bytes_between(const uint8_t *from, const uint8_t *to)
{
	return (struct lp_bytes){ from, to - from };
}

struct lp_cursor {
	struct lp_bytes rest;
	bool swap; /* the bytes were written in the other byte order */
	bool overrun;
};

static inline struct lp_bytes lp_read_bytes(struct lp_cursor *cursor, uint64_t size)
{
	if (size > cursor->rest.size) {
		cursor->rest.size = 0;
		cursor->overrun = true;
		return (struct lp_bytes){ 0 };
	}
	struct lp_bytes taken = { cursor->rest.data, size };

	if (size)
		cursor->rest = (struct lp_bytes){ taken.data + size, cursor->rest.size - size };
	return taken;
}

/* Past the end, it has overrun already. */
static inline struct lp_cursor lp_cursor_at(struct lp_bytes bytes, uint64_t offset, bool swap)
{
	struct lp_cursor cursor = { .rest = bytes, .swap = swap };

	lp_read_bytes(&cursor, offset);
	return cursor;
}

static inline void lp_read_into(struct lp_cursor *cursor, void *destination, size_t size)
{
	struct lp_bytes taken = lp_read_bytes(cursor, size);

	if (taken.size)
		memcpy(destination, taken.data, size);
	else
		memset(destination, 0, size);
}

static inline uint8_t lp_read_u8(struct lp_cursor *cursor)
{
	uint8_t number;

	lp_read_into(cursor, &number, sizeof(number));
	return number;
}

static inline uint16_t lp_read_u16(struct lp_cursor *cursor)
{
	uint16_t number;

	lp_read_into(cursor, &number, sizeof(number));
	return cursor->swap ? __builtin_bswap16(number) : number;
}

static inline uint32_t lp_read_u32(struct lp_cursor *cursor)
{
	uint32_t number;

	lp_read_into(cursor, &number, sizeof(number));
	return cursor->swap ? __builtin_bswap32(number) : number;
}

static inline uint64_t lp_read_u64(struct lp_cursor *cursor)
{
	uint64_t number;

	lp_read_into(cursor, &number, sizeof(number));
	return cursor->swap ? __builtin_bswap64(number) : number;
}

uint64_t lp_read_uleb(struct lp_cursor *cursor);
int64_t lp_read_sleb(struct lp_cursor *cursor);
const char *lp_read_string(struct lp_cursor *cursor); /* up to a NUL, in place; "" on overrun */

/* A count written as a ULEB. Each item takes at least a byte, so a larger count is an overrun and yields 0. */
size_t lp_read_count(struct lp_cursor *cursor);

/* A GNU build id; size 0 when unknown. */
struct lp_build_id {
	uint8_t size;
	uint8_t bytes[32];
};

static inline bool lp_build_id_equal(const struct lp_build_id *a, const struct lp_build_id *b)
{
	return a->size == b->size && memcmp(a->bytes, b->bytes, a->size) == 0;
}
