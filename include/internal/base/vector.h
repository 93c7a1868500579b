/* A growing array. A zeroed vector is empty; growth moves the items. */
#pragma once

#include "internal/base/memory.h"

/* Name a vector type with `struct lp_lines { LP_ITEMS(struct lp_line); };`, or use one in place with LP_VECTOR. */
#define LP_ITEMS(type)           \
	__typeof__(type) *items; \
	size_t count, capacity
#define LP_VECTOR(type)         \
	struct {                \
		LP_ITEMS(type); \
	}

/* A local vector whose items are freed when the scope ends: `LP_SCOPED_FREE LP_VECTOR(int) numbers = { 0 };`. */

void *lp_vector_grow(void *items, size_t *capacity, size_t needed, size_t item_size);
void lp_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));

struct lp_sort_rank {
	uint64_t keys[5];
	const void *item;
};

void lp_sort_ranked(void *items, size_t count, size_t item_size, struct lp_sort_rank *ranks);

#define LP_RESERVE(vector, needed)                                                                       \
	((needed) <= (vector)->capacity                                                                  \
		 ? (void)0                                                                               \
		 : (void)((vector)->items = lp_vector_grow((vector)->items, &(vector)->capacity, needed, \
							   sizeof(*(vector)->items))))

/* Appends a value and yields a pointer to it. */
#define LP_PUSH(vector, ...)                                          \
	({                                                            \
		__typeof__(*(vector)->items) lp_pushed = __VA_ARGS__; \
		LP_RESERVE(vector, (vector)->count + 1);              \
		(vector)->items[(vector)->count] = lp_pushed;         \
		&(vector)->items[(vector)->count++];                  \
	})

/* NOLINTBEGIN(bugprone-macro-parentheses): item is a name being declared */
#define LP_EACH(item, vector)                                                                                        \
	for (__typeof__(*(vector)->items) *item = (vector)->items; item && item < (vector)->items + (vector)->count; \
	     item++)

/* A pointer to the first item that passes the test, or NULL. */
#define LP_FIND(item, vector, test)                                \
	({                                                         \
		__typeof__(*(vector)->items) *item##_found = NULL; \
		LP_EACH(item, vector)                              \
			if (test) {                                \
				item##_found = item;               \
				break;                             \
			}                                          \
		item##_found;                                      \
	})
#define LP_ANY(item, vector, test) (LP_FIND(item, vector, test) != NULL)
#define LP_ALL(item, vector, test) (LP_FIND(item, vector, !(test)) == NULL)
#define LP_CONTAINS(vector, value) LP_ANY(lp_item, vector, *lp_item == (value))

/* Sorts by up to five unsigned numbers, of which the first matters most. Items that tie stay in order. */
#define LP_SORT_BY(item, vector, ...)                                                                        \
	do {                                                                                                 \
		LP_SCOPED_FREE struct lp_sort_rank *lp_ranks = lp_alloc((vector)->count, sizeof(*lp_ranks)); \
		LP_EACH(item, vector)                                                                        \
			lp_ranks[item - (vector)->items] = (struct lp_sort_rank){ { __VA_ARGS__ }, item };   \
		lp_sort_ranked((vector)->items, (vector)->count, sizeof(*(vector)->items), lp_ranks);        \
	} while (0)

/* Drops the items for which the test is false. The others stay in order. */
#define LP_KEEP(item, vector, test)                                 \
	do {                                                        \
		size_t lp_kept = 0;                                 \
		LP_EACH(item, vector)                               \
			if (test)                                   \
				(vector)->items[lp_kept++] = *item; \
		(vector)->count = lp_kept;                          \
	} while (0)

/* Drops each item that repeats the last one kept. */
#define LP_DROP_REPEATS(item, last, vector, is_repeat)                         \
	LP_KEEP(item, vector, !lp_kept || ({                                   \
			__typeof__(item) last = &(vector)->items[lp_kept - 1]; \
			!(is_repeat);                                          \
		}))

/* How many items pass a test, where those that do come first. It bisects. */
#define LP_COUNT_LEADING(item, vector, test)                                              \
	({                                                                                \
		size_t lp_low = 0;                                                        \
		for (size_t lp_high = (vector)->count; lp_low < lp_high;) {               \
			size_t lp_middle = lp_low + (lp_high - lp_low) / 2;               \
			__typeof__(*(vector)->items) *item = &(vector)->items[lp_middle]; \
			if (test)                                                         \
				lp_low = lp_middle + 1;                                   \
			else                                                              \
				lp_high = lp_middle;                                      \
		}                                                                         \
		lp_low;                                                                   \
	})
/* NOLINTEND(bugprone-macro-parentheses) */

#define LP_APPEND(vector, other)                   \
	do {                                       \
		LP_EACH(lp_item, other)            \
			LP_PUSH(vector, *lp_item); \
	} while (0)
#define LP_SORT(vector, compare) lp_sort((vector)->items, (vector)->count, sizeof(*(vector)->items), compare)
#define LP_RELEASE(vector) (free((vector)->items), (vector)->items = NULL, (vector)->count = (vector)->capacity = 0)

/* Borrowed strings. */
struct lp_strings {
	LP_ITEMS(const char *);
};
