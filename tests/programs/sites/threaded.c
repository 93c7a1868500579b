/* One call's test decides the next one's, so gcc keeps no mark of the next call where that does nothing. */
#include <stdio.h>

static volatile int sink;

__attribute__((noinline)) static int slowly(int n)
{
	return sink += n;
}

static inline int if_even(int n)
{
	if (n & 1)
		return 0;
	return slowly(n);
}

__attribute__((noinline)) static int pair(int n)
{
	return if_even(n) + if_even(n);
}

int main(int argc, char **argv)
{
	int calls = 0;

	for (int n = 0; n < 4 + argc; n++, calls += 2)
		pair(n);
	printf("%d\n", calls);
}
