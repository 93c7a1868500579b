/* refusing CALLS: a function of ten statements in a hot loop, which says what a call took. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

volatile long sink;

__attribute__((noinline)) long price(long amount, long rate)
{
	long gross = amount * rate;
	sink = gross;
	long tax = gross / 7;
	sink += tax;
	long fee = sink % 13;
	if (fee > rate)
		sink -= fee;
	long total = gross + tax + fee;
	sink ^= total;
	return total;
}

int main(int argc, char **argv)
{
	long calls = atol(argv[1]);
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long amount = 0; amount < calls; amount++)
		price(amount, argc + 1);
	clock_gettime(CLOCK_MONOTONIC, &end);
	fprintf(stderr, "%.1f ns a call\n", ((end.tv_sec - start.tv_sec) * 1e9 + end.tv_nsec - start.tv_nsec) / calls);
	return 0;
}
