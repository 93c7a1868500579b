/* Jumps that the text of a function does not show. The comments say how often their lines run. */
#define TRY(expression)                     \
	({                                  \
		long result = (expression); \
		if (result < 0)             \
			return result;      \
		result;                     \
	})
#define SKIP_ODD   \
	if (i & 1) \
	continue

volatile long sink;

__attribute__((noinline)) long attempt(long number, long *out)
{
	long sum = number * 7;

	sink = sum;
	sum += TRY(number % 3 - 1);
	sum ^= 5;   /* 20 times */
	*out = sum; /* 20 times */
	return sum; /* 20 times */
}

__attribute__((noinline)) long add_even(long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++) {
		sink = i;
		SKIP_ODD;
		sum += i; /* 15 times */
		sum ^= 3; /* 15 times */
	}
	return sum;
}

__attribute__((noinline)) long include(long number)
{
	sink = number;
#include "hidden_jumps.h"
	sink = 7; /* 24 times */
	sink = 8; /* 24 times */
	return number;
}

int main(int argc, char **argv)
{
	long out;

	for (long i = 0; i < 30; i++)
		sink = attempt(i, &out) + include(i);
	sink = add_even(29 + argc);
	return 0;
}
