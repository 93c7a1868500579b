/* Recursion through a pointer, in a program that never unwinds or switches stacks. */
#include <stdlib.h>

static int (*volatile next)(int);
static volatile int sink;

__attribute__((noipa)) int leaf(int n)
{
	return n + 1;
}

__attribute__((noipa)) int visit(int n)
{
	if (!n)
		return leaf(n);
	return sink = next(n - 1) + 1;
}

__attribute__((noipa)) int dispatch(int n)
{
	return next(n);
}

static int depth = 80;
static int compare(const void *a, const void *b);

/* It recurses through the C library. */
__attribute__((noipa)) int sorted(int n)
{
	int pair[] = { 1, 2 };

	qsort(pair, 2, sizeof(*pair), compare);
	return n;
}

static int compare(const void *a, const void *b)
{
	if (--depth)
		sink = sorted(depth - 1);
	return *(const int *)a - *(const int *)b;
}

static int (*volatile step)(int);

/* Every level of its recursion is a jump through a pointer. */
__attribute__((noipa)) int relay(int n)
{
	return step(n);
}

static int climb(int n)
{
	return n ? relay(n - 1) + 1 : 0;
}

int main(void)
{
	next = visit;
	step = climb;
	return dispatch(100) != 101 || sorted(79) != 79 || relay(89) != 89;
}
