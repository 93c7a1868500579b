// Calls that end in a jump, in a program that throws. It prints what each call returned to its caller.
#include <cstdio>

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

extern "C" {
int apply(int (*function)(int), int n);
int hand_on(int (*function)(int), int n);
unsigned long rest_length(const char *text);
}

static volatile int sink;

OPAQUE int cube(int n)
{
	if (n == 13)
		throw n;
	return n * n * n;
}

OPAQUE int middle(int n)
{
	sink = n;
	return n == 5 ? -5 : cube(n + 1);
}

OPAQUE int outer(int n)
{
	return middle(n + 1);
}

OPAQUE int other(int n)
{
	return cube(n + 2);
}

// clang -Os makes this one a conditional jump.
OPAQUE int sometimes(int n)
{
	return n & 1 ? cube(n) : 77;
}

static int (*volatile table[])(int) = { outer, cube, middle, other, sometimes };
static const char *const names[] = { "outer", "cube", "middle", "other", "sometimes" };

// One call instruction, at one depth, for all of them: a call that threw must not be mistaken for the next.
OPAQUE void call(int which, int n)
{
	try {
		std::printf("%s %d %d\n", names[which], n, table[which](n));
	} catch (int) {
	}
}

OPAQUE void call_library(int n)
{
	std::printf("apply %d %d\n", n, apply(cube, n));
	std::printf("hand_on %d %d\n", n, hand_on(cube, n));
}

int main(int, char **argv)
{
	for (int n = 3; n < 15; n++)
		for (int which = 0; which < 5; which++)
			call(which, n), call(1, 2), call(2, 2);
	for (int n : (int[]){ 4, -2, 12, 6 }) {
		try {
			call_library(n);
		} catch (int) {
		}
	}
	std::printf("rest_length 0 %lu\n", rest_length(argv[1]));
}
