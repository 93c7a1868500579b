/*
 * chatty COUNT [PREFIX]: calls say() that many times with two numbers and a string, and prints the cost of a call.
 * With a prefix, no two strings are the same.
 */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

__attribute__((noipa)) long opaque(long value)
{
	return value;
}

/* It starts with a push, which the kernel emulates. */
__attribute__((noipa)) long say(long number, long limit, const char *word)
{
	return opaque(number) + limit + !word;
}

int main(int argc, char **argv)
{
	long count = argc > 1 ? atol(argv[1]) : 0;
	char word[64] = "/index.html";
	struct timespec start, end;

	clock_gettime(CLOCK_MONOTONIC, &start);
	for (long i = 0; i < count; i++) {
		if (argc > 2)
			snprintf(word, sizeof(word), "%s%ld/detail", argv[2], i * 7919);
		say(i, count, word);
	}
	clock_gettime(CLOCK_MONOTONIC, &end);
	double ns = (double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec);

	fprintf(stderr, "%.1f ns a call\n", count ? ns / (double)count : 0);
	return 0;
}
