/* Functions whose entries and returns are hard to catch exactly once. */
#include <stdarg.h>
#include <stdio.h>
#include <ucontext.h>

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

static volatile int sink;
static ucontext_t home, away;

OPAQUE int leaf(int n)
{
	sink = n;
	return n + 1;
}

OPAQUE int tail(int n)
{
	return leaf(n * 2);
}

OPAQUE int deep(int n)
{
	int below = n ? deep(n - 1) : 0;

	sink = below;
	return below + 1;
}

OPAQUE void count_down(int n)
{
	do
		sink = n;
	while (--n);
}

OPAQUE int sum(int count, ...)
{
	va_list values;
	int total = 0;

	va_start(values, count);
	while (count--)
		total += va_arg(values, double);
	va_end(values);
	return total;
}

/* gcc inlines the test and keeps the rest as split.part.0. */
static int split(int n)
{
	if (n % 2)
		return 0;
	for (int i = 0; i < n; i++)
		fprintf(stderr, "%.0d%.0d%.0d%.0d", 0 * i, sink & 0, sink & 0, sink & 0);
	fflush(stderr);
	fflush(stdout);
	return n;
}

static inline __attribute__((always_inline)) int always(int n)
{
	return sink + n;
}

OPAQUE int yield(ucontext_t *from, ucontext_t *to, int n)
{
	swapcontext(from, to);
	return sink = n;
}

static void coroutine(void)
{
	for (;;)
		yield(&away, &home, 2);
}

int main(int argc, char **argv)
{
	static char stack[1 << 16];

	getcontext(&away);
	away.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = sizeof(stack) };
	makecontext(&away, coroutine, 0);
	for (int i = 0; i < 3; i++)
		yield(&home, &away, 1);
	count_down(3 + argc);
	count_down(argc);
	count_down(2 + argc);
	int n = argc;
	sink = split(n) + split(n + 1) + split(n + 3) + split(n + 4) + always(argc);
	printf("%d %d %d\n", tail(4 + argc), deep(199 + argc), sum(2, 1.0, 2.0));
}
