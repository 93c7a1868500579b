/* Lines whose own code says the wrong thing about them. With COUNT, the program prints how often each one ran. */
#include <stdio.h>

#define KEEP __attribute__((noinline))
#ifdef COUNT
#define RAN printf("%d\n", __LINE__),
#else
#define RAN
#endif

static volatile int sink, rounds = 40;
static int numbers[16];

/* The compiler knows what an empty loop leads to, and takes that path past the lines behind it. */
KEEP int count_odd(int size, int *total)
{
	int odd = 0;

	for (int i = 0; i < size; i++)
		odd += numbers[i] & 1;
	RAN *total = odd; /* behind the loop */
	if (RAN odd == 0)
		return 0;
	RAN sink = odd;
	return 1;
}

KEEP unsigned int scramble(unsigned int state)
{
	for (int i = 0; i < 4; i++)
		RAN state = state * 33 ^ state >> 7; /* unrolled */
	return state;
}

int version(void)
{
	return RAN 504; /* folded away */
}

KEEP int check(int n)
{
	if (RAN n < 0)
		RAN puts("negative"); /* not run */
	return RAN n + version();
}

int main(void)
{
	int total;

	for (int n = 0; n < rounds; n++) {
		numbers[n % 16] = n;
		sink = count_odd(n % 5, &total);
		sink = check(scramble(n) & 255);
	}
	return 0;
}
