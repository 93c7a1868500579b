/* A fetch is what the kernel reads for one argument of an event. */
#pragma once

#include "internal/dwarf/term.h"

enum lp_fetch_kind {
	LP_FETCH_NUMBER, /* the low `size` bytes of term; 0 if it fails */
	LP_FETCH_BLOCK,	 /* `count` items of `size` bytes at the address in term; zeros where they cannot be read */
	LP_FETCH_STRING, /* the string at the address in term, as a __data_loc; empty if that fails, with no NUL if cut
			  */
	LP_FETCH_CHECK, /* the bytes that were read by the fetch of the same term: a block of `count` bytes, or a number
			 */
	LP_FETCH_TAPE,	/* what the walk in term writes, as a __data_loc. All the tapes of a hit share `size` bytes. */
};

struct lp_fetch {
	enum lp_fetch_kind kind;
	const struct lp_term *term; /* NULL at a site that has no use for this argument: zeros, or an empty string */
	unsigned int size, count;
	const char *type; /* as tracefs spells it: "s32", "x64[8]", "string" */
};

/* What it takes of a payload's fixed part. */
static inline size_t lp_fetch_bytes(const struct lp_fetch *fetch)
{
	if (fetch->kind == LP_FETCH_STRING || fetch->kind == LP_FETCH_TAPE)
		return sizeof(uint32_t);
	return fetch->kind == LP_FETCH_BLOCK ? fetch->size * fetch->count : fetch->size;
}
