/* Allocation that aborts rather than fails, and the growth and sorting of vectors. */
#include "internal/base/memory.h"
#include "internal/base/vector.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

__attribute__((weak)) void lp_out_of_memory(void)
{
	abort();
}

static void *or_abort(void *memory)
{
	if (!memory)
		lp_out_of_memory();
	return memory;
}

void *lp_alloc(size_t count, size_t size)
{
	return or_abort(calloc(count ?: 1, size ?: 1));
}

void *lp_resize(void *memory, size_t count, size_t size)
{
	return or_abort(reallocarray(memory, count ?: 1, size ?: 1));
}

char *lp_strdup(const char *text)
{
	return or_abort(strdup(text));
}

char *lp_strndup(const char *text, size_t length)
{
	return or_abort(strndup(text, length));
}

char *lp_vformat(const char *format, va_list values)
{
	char *text;

	if (vasprintf(&text, format, values) < 0)
		lp_out_of_memory();
	return text;
}

char *lp_format(const char *format, ...)
{
	return LP_FORMAT_ARGUMENTS(format);
}

void lp_free_at_scope_end(void *pointer_variable)
{
	void *memory;

	memcpy(&memory, pointer_variable, sizeof(memory));
	free(memory);
}

void lp_close_at_scope_end(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

void *lp_vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size)
{
	*capacity = LP_MAX(needed, LP_MAX(*capacity * 2, 4));
	return lp_resize(items, *capacity, item_size);
}

void lp_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *))
{
	if (count > 1)
		qsort(items, count, item_size, compare);
}

static int by_rank(const void *first, const void *second)
{
	const struct lp_sort_rank *a = first, *b = second;

	for (size_t i = 0; i < LP_COUNT(a->keys); i++)
		if (a->keys[i] != b->keys[i])
			return LP_COMPARE(a->keys[i], b->keys[i]);
	return LP_COMPARE(a->item, b->item);
}

void lp_sort_ranked(void *items, size_t count, size_t item_size, struct lp_sort_rank *ranks)
{
	if (count < 2)
		return;
	LP_SCOPED_FREE char *sorted = lp_resize(NULL, count, item_size);

	qsort(ranks, count, sizeof(*ranks), by_rank);
	for (size_t i = 0; i < count; i++)
		memcpy(sorted + i * item_size, ranks[i].item, item_size);
	memcpy(items, sorted, count * item_size);
}
