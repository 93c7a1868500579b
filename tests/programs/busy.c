/* busy COUNT: calls leaf() that many times through 256 different stacks of nine frames, and prints the cost of a call.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define OPAQUE __attribute__((noipa))

OPAQUE long opaque(long value)
{
	return value;
}

OPAQUE long leaf(long value, long limit)
{
	return opaque(value) + limit; /* the counted line */
}

/* Its first instruction is one that the kernel has to single-step. */
OPAQUE long frameless(long value)
{
	return value * 3;
}

#define WAY(name, next, extra)           \
	OPAQUE long name(long value)     \
	{                                \
		return (next) + (extra); \
	}
#define CHOICE(name, value) ((long (*const[])(long)){ name##_a, name##_b, name##_c, name##_d })[(value) % 4]
#define LEVEL(name, next) WAY(name##_a, next, 1) WAY(name##_b, next, 2) WAY(name##_c, next, 3) WAY(name##_d, next, 4)

WAY(store, leaf(value, -1) + frameless(value), 1)
LEVEL(write, store(value))
LEVEL(encode, CHOICE(write, value)(value))
LEVEL(handle, CHOICE(encode, value >> 2)(value))
LEVEL(route, CHOICE(handle, value >> 4)(value))
WAY(serve, CHOICE(route, value >> 6)(value), 1)

/* A hundred functions for a glob to match. */
#define FIVE(name, each) each(name##0) each(name##1) each(name##2) each(name##3) each(name##4)
#define FOUR(name) LEVEL(name, value)
#define TWENTY(name) FIVE(name, FOUR)
TWENTY(idle_0)
TWENTY(idle_1)
TWENTY(idle_2)
TWENTY(idle_3)
TWENTY(idle_4)

int main(int argc, char **argv)
{
	long count = argc > 1 ? atol(argv[1]) : 0;
	struct timespec start, end;

	idle_42_a(count);
	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < count; i++)
		serve(i);
	clock_gettime(CLOCK_MONOTONIC, &end);
	double seconds = (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) / 1e9;

	fprintf(stderr, "%.1f ns a call\n", count ? seconds * 1e9 / (double)count : 0);
	return 0;
}
