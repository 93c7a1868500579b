/* Allocation, and clean-up at the end of a scope. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define LP_COUNT(array) (sizeof(array) / sizeof((array)[0]))
#define LP_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LP_MAX(a, b) ((a) > (b) ? (a) : (b))
#define LP_COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define LP_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))
#define LP_MUST_USE __attribute__((warn_unused_result))

/* Aborts, unless the program defines its own, as the command does. */
__attribute__((noreturn)) void lp_out_of_memory(void);

/* These call it when memory runs out, so bound any size that comes from input before asking for it. */
void *lp_alloc(size_t count, size_t size); /* zeroed */
void *lp_resize(void *memory, size_t count, size_t size);
char *lp_strdup(const char *text);
char *lp_strndup(const char *text, size_t length);
char *lp_format(const char *format, ...) LP_PRINTF(1, 2);
char *lp_vformat(const char *format, va_list values) LP_PRINTF(1, 0);
#define LP_NEW(type) ((type *)lp_alloc(1, sizeof(type)))

/* In a function that ends in `format, ...`: those arguments as a new string. */
#define LP_FORMAT_ARGUMENTS(format)                                 \
	({                                                          \
		va_list lp_values;                                  \
		va_start(lp_values, format);                        \
		char *lp_formatted = lp_vformat(format, lp_values); \
		va_end(lp_values);                                  \
		lp_formatted;                                       \
	})

/* `LP_SCOPED(lp_x) *x = NULL;` calls lp_x_free(x) when the scope ends. A header opts in with LP_DEFINE_SCOPED. */
#define LP_SCOPED(type) __attribute__((cleanup(type##_at_scope_end))) struct type
#define LP_DEFINE_SCOPED(type)                                                           \
	__attribute__((unused)) static inline void type##_at_scope_end(struct type **it) \
	{                                                                                \
		if (*it)                                                                 \
			type##_free(*it);                                                \
	}

/* The same for a struct held by value: `LP_SCOPED(lp_x) x = { 0 };` calls lp_x_release(&x). */
#define LP_DEFINE_SCOPED_VALUE(type)                                                    \
	__attribute__((unused)) static inline void type##_at_scope_end(struct type *it) \
	{                                                                               \
		type##_release(it);                                                     \
	}

void lp_free_at_scope_end(void *pointer_variable);
void lp_close_at_scope_end(const int *fd);
#define LP_SCOPED_FREE __attribute__((cleanup(lp_free_at_scope_end)))
#define LP_SCOPED_FD __attribute__((cleanup(lp_close_at_scope_end)))

/* Hands a scoped pointer or descriptor to a new owner. */
#define LP_TAKE(variable)                          \
	({                                         \
		__auto_type lp_taken = (variable); \
		(variable) = NULL;                 \
		lp_taken;                          \
	})

static inline int lp_take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
