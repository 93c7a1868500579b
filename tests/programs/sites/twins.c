/* Identical functions with addresses of their own. gcc sends the direct calls of each second one to the first. */
#include <stdio.h>

#define REPORT(word)                          \
	int sum = 0;                          \
	for (int i = 0; i < n; i++) {         \
		sum += printf("%d\n", i * n); \
		if (sum > 100)                \
			puts(word);           \
		fflush(stdout);               \
	}                                     \
	return sum

int north(int n)
{
	REPORT("far");
}

int south(int n)
{
	REPORT("far");
}

static int east(int n)
{
	puts("across");
	REPORT("wide");
}

static int west(int n)
{
	puts("across");
	REPORT("wide");
}

static int (*volatile across[])(int) = { east, west };

int main(int argc, char **argv)
{
	return north(argc) + south(argc + 1) + across[0](argc) + across[1](argc) + west(argc) + west(3) < 0;
}
