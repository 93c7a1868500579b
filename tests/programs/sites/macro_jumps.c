/* Macros that jump where no branch of a plain statement shows it. */
#include "macro_jumps.h"

volatile long sink;

__attribute__((noinline)) long in_test(long number, long *out)
{
	long sum = number * 7;

	sink = sum;
	if (TRY(number % 3 - 1) > 0)
		sink = 1; /* counted */
	sum ^= 5;	  /* counted */
	*out = sum;	  /* counted */
	return sum;	  /* counted */
}

__attribute__((noinline)) long in_switch(long number)
{
	sink = number;
	switch (CHECKED(number % 4)) {
	case 1:
		sink = 3; /* counted */
		break;
	default:
		sink = number; /* counted */
		sink = 4;      /* counted */
	}
	sink = 5;	   /* counted */
	return number * 9; /* counted */
}

__attribute__((noinline)) long in_operand(long number)
{
	sink = number;

	long sum = number > 3 ? TRY(number % 3 - 1) : 7;

	sum += number; /* counted */
	sink = sum;    /* counted */
	return sum;    /* counted */
}

__attribute__((noinline)) long in_loop(long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++) {
		sink = i;
		if (OR_NEXT(i % 3) == 1)
			sink = 2; /* counted */
		sum += i;	  /* counted */
		sum ^= 3;	  /* counted */
	}
	return sum; /* counted */
}

__attribute__((noinline)) long chosen(long number)
{
	long sum = number;

	sink = sum;
	bail_if(number & 1);
	sum *= 3; /* counted */
	sum += 9; /* counted */
out:
	sink = sum; /* counted */
	return sum; /* counted */
}

__attribute__((noinline)) long chosen_result(long number)
{
	sink = number;
	REQUIRE(number & 1);
	number *= 5;	   /* counted */
	return number + 2; /* counted */
}

__attribute__((noinline)) long chosen_round(long count)
{
	long sum = 0;

	for (long i = 0; i < count; i++) {
		sink = i;
		SKIP_IF(sink & 2);
		sum += i; /* counted */
		sum ^= 3; /* counted */
	}
	return sum; /* counted */
}

int main(int argc, char **argv)
{
	long out;

	for (long i = 0; i < 30; i++)
		sink = in_test(i, &out) + in_switch(i) + in_operand(i) + chosen(i) + chosen_result(i);
	sink = in_loop(29 + argc) + chosen_round(29 + argc);
	return 0;
}
