/* Assignments that do not look like any, in C and in C++. Nothing reads them, so the compiler drops them. */
#include "unseen.h"

volatile long sink;

__attribute__((noinline)) void note(int i)
{
	sink = i;
}

__attribute__((noinline)) void as_argument(int i)
{
	int value = 0, kept = 9;

	if (i & 1) {
		note(TWICE(kept));
		SET(value, i);
	}
	note(3);
	sink = 4; /* look */
}

__attribute__((noinline)) void by_name(int i)
{
	int value = 0, kept = 9;

	note(1);
	if (i & 1)
		FAIL();
	note(3);
	sink = 4; /* look */
}

__attribute__((noinline)) void nested(int i)
{
	int value = 0, kept = 9;

	for (int round = 0; round < i; round++) {
		note(round);
		GROW(value);
	}
	note(9);
	sink = 4; /* look */
}

__attribute__((noinline)) void in_parentheses(int i)
{
	int value = 0, kept = 9;

	for (int round = 0; round < i; round++) {
		note(round);
		(value) += round + 1;
	}
	note(9);
	sink = 4; /* look */
}

__attribute__((noinline)) void by_pointer(int i)
{
	int value = 1, kept = 9, *pointer = &value;

	value = 0;
	note(1);
	if (i & 1)
		*pointer = 5;
	note(3);
	sink = 4; /* look */
}

__attribute__((noinline)) void in_register(int i)
{
	int value = i, kept = 9;

	note(1);
	if (i & 1)
		SET(value, i * 7);
	note(3);
	sink = 4; /* look */
	sink = i;
}

__attribute__((noinline)) void in_plain_sight(int i, int j)
{
	int value = j, kept = 9;

	note(1);
	if (i & 1)
		value = i * 7;
	note(3);
	sink = 4; /* look */
	sink = i + j;
}

#ifdef __cplusplus
#include <utility>

static inline void set_if_odd(int number, int &target)
{
	if (number & 1)
		target = number;
}

__attribute__((noinline)) void by_reference(int i)
{
	int value = 0, kept = 9;

	note(1);
	set_if_odd(i, value);
	set_if_odd(kept, i);
	sink = 4; /* look */
}

__attribute__((noinline)) void by_reference_in_register(int i)
{
	int value = i, kept = 9;

	note(1);
	set_if_odd(i * 7, value);
	note(3);
	sink = 4; /* look */
	sink = i;
}

__attribute__((noinline)) void by_alias(int i)
{
	int value = 0, kept = 9;
	int &alias = value;

	note(1);
	if (i & 1)
		alias = 5;
	note(3);
	sink = 4; /* look */
}

__attribute__((noinline)) void by_lambda(int i)
{
	int value = 1, kept = 9;
	auto give_up = [&] { value = 5; };

	value = 0;
	note(1);
	if (i & 1)
		give_up();
	note(3);
	sink = 4; /* look */
}

__attribute__((noinline)) void by_library(int i)
{
	int value = 0, kept = 9, other = 5;

	note(1);
	if (i & 1)
		std::swap(value, other);
	note(3);
	sink = 4; /* look */
}
#endif

int main(int argc, char **argv)
{
	for (int i = argc + 1; i < argc + 3; i++) {
		as_argument(i);
		by_name(i);
		nested(i);
		in_parentheses(i);
		by_pointer(i);
		in_register(i);
		in_plain_sight(i, 100 * argc);
#ifdef __cplusplus
		by_reference(i);
		by_reference_in_register(i);
		by_alias(i);
		by_lambda(i);
		by_library(i);
#endif
	}
	return 0;
}
