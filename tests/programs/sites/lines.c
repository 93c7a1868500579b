/* Lines that compilers duplicate, inline, clone and move. Each counts its own executions, which main() prints. */
#include <stdio.h>
#include <stdlib.h>

#define COUNTERS(X) X(unrolled) X(inlined) X(cloned) X(cold) X(macro) X(wrapped) X(chosen) X(called) X(first) X(second)
#define DEFINE(name) static volatile int name;
#define PRINT(name) printf(#name " %d\n", name);
COUNTERS(DEFINE)

static volatile int sink;

#define TWO_STEPS(n)            \
	do {                    \
		macro++;        \
		if ((n)&1)      \
			sink++; \
		sink += (n);    \
	} while (0)

__attribute__((noinline)) static void use(int a, int b)
{
	sink += a + b;
}

__attribute__((noinline)) static void repeat(int n)
{
#pragma GCC unroll 4
	for (int i = 0; i < n; i++)
		unrolled++; /* unrolled */
}

static inline __attribute__((always_inline)) void small(int n)
{
	inlined++; /* inlined */
	sink = n;
}

__attribute__((noinline)) static int scale(int *value, int factor)
{
	cloned++; /* cloned */
	return *value * factor;
}

__attribute__((cold, noinline)) static void complain(int n)
{
	sink = n;
}

__attribute__((noinline)) static void check(int n)
{
	if (n % 7 == 3) {
		complain(++cold); /* cold */
		complain(n);
	}

	/* no code */
	TWO_STEPS(n); /* macro */

	/* clang-format off */
	use(wrapped++, /* wrapped */
	    sink);
	first++; if (n % 3 == 0) second++; /* two */

	/* clang-format on */
}

__attribute__((noinline)) static void choose(int n)
{
	switch (n % 6) {
	case 0:
		use(n, 1);
		/* fall through */
	case 1:
		use(chosen++, sink); /* chosen */
		break;
	case 2:
		sink ^= 9;
		break;
	case 3:
		sink *= 3;
		break;
	case 4:
		sink -= 5;
	}
}

int main(int argc, char **argv)
{
	repeat(10 + argc);
	for (int i = 0; i < 19 + argc; i++) {
		small(i); /* called */
		called++;
		check(i);
		small(-i);
		choose(i);
		sink = scale(&i, 3);
	}
	COUNTERS(PRINT)
}
