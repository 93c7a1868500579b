/* cmocka, with the headers that it needs first. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "internal/base/error.h"

#define assert_ok(step)                                   \
	do {                                              \
		struct lp_error *failure = (step);        \
		if (failure)                              \
			fail_msg("%s", failure->message); \
	} while (0)

/* A seeded generator (splitmix64), so that a property test fails the same way every time. */
static inline uint64_t next_random(uint64_t *state)
{
	uint64_t mixed = *state += 0x9e3779b97f4a7c15ULL;

	mixed = (mixed ^ mixed >> 30) * 0xbf58476d1ce4e5b9ULL;
	mixed = (mixed ^ mixed >> 27) * 0x94d049bb133111ebULL;
	return mixed ^ mixed >> 31;
}
