/* Allocation from blocks that grow, and are freed together. */
#include "internal/base/arena.h"

#include <string.h>

enum { FIRST_BLOCK = 512, LARGEST_BLOCK = 1 << 20, ALIGNMENT = 8 };

struct lp_arena_block {
	struct lp_arena_block *older;
	size_t size;
	char bytes[];
};

static void add_block(struct lp_arena *arena, size_t needed)
{
	size_t usual = arena->newest ? LP_MIN(arena->newest->size * 2, (size_t)LARGEST_BLOCK) : FIRST_BLOCK;
	size_t size = LP_MAX(usual, needed);
	struct lp_arena_block *block = lp_resize(NULL, 1, sizeof(*block) + size);

	block->older = arena->newest;
	block->size = size;
	arena->newest = block;
	arena->used = 0;
}

void *lp_arena_alloc(struct lp_arena *arena, size_t count, size_t size)
{
	size_t total;

	if (__builtin_mul_overflow(count, size, &total) || total > SIZE_MAX / 2)
		lp_out_of_memory();
	total = (total + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
	if (!arena->newest || arena->newest->size - arena->used < total)
		add_block(arena, total);
	arena->used += total;
	return memset(arena->newest->bytes + arena->used - total, 0, total);
}

void *lp_arena_copy(struct lp_arena *arena, const void *bytes, size_t size)
{
	void *copy = lp_arena_alloc(arena, 1, size);

	return size ? memcpy(copy, bytes, size) : copy;
}

char *lp_arena_strndup(struct lp_arena *arena, const char *text, size_t length)
{
	length = strnlen(text, length);
	return memcpy(lp_arena_alloc(arena, 1, length + 1), text, length);
}

char *lp_arena_strdup(struct lp_arena *arena, const char *text)
{
	return text ? lp_arena_copy(arena, text, strlen(text) + 1) : NULL;
}

char *lp_arena_format(struct lp_arena *arena, const char *format, ...)
{
	LP_SCOPED_FREE char *text = LP_FORMAT_ARGUMENTS(format);

	return lp_arena_strdup(arena, text);
}

static void free_blocks(struct lp_arena_block *block)
{
	while (block) {
		struct lp_arena_block *older = block->older;

		free(block);
		block = older;
	}
}

void lp_arena_reset(struct lp_arena *arena)
{
	if (arena->newest)
		free_blocks(LP_TAKE(arena->newest->older));
	arena->used = 0;
}

void lp_arena_release(struct lp_arena *arena)
{
	free_blocks(arena->newest);
	*arena = (struct lp_arena){ 0 };
}
