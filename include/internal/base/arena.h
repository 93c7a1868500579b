/* Many allocations that die together. A zeroed arena is empty; use it from one thread at a time. */
#pragma once

#include "internal/base/memory.h"

struct lp_arena {
	struct lp_arena_block *newest;
	size_t used; /* of the newest block */
};

void *lp_arena_alloc(struct lp_arena *arena, size_t count, size_t size); /* zeroed, aligned to 8 bytes */
void *lp_arena_copy(struct lp_arena *arena, const void *bytes, size_t size);
char *lp_arena_strdup(struct lp_arena *arena, const char *text); /* NULL stays NULL */
char *lp_arena_strndup(struct lp_arena *arena, const char *text, size_t length);
char *lp_arena_format(struct lp_arena *arena, const char *format, ...) LP_PRINTF(2, 3);
#define LP_ARENA_NEW(arena, type) ((type *)lp_arena_alloc(arena, 1, sizeof(type)))
#define LP_ARENA_ARRAY(arena, type, count) ((type *)lp_arena_alloc(arena, count, sizeof(type)))
#define LP_ARENA_ITEMS(arena, vector) lp_arena_copy(arena, (vector)->items, (vector)->count * sizeof(*(vector)->items))

/* Forgets every allocation but keeps a block, so an arena that is reset for each hit stops calling malloc. */
void lp_arena_reset(struct lp_arena *arena);
void lp_arena_release(struct lp_arena *arena);
LP_DEFINE_SCOPED_VALUE(lp_arena)
