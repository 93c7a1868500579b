/* Loops and branches whose lines run different numbers of times. */
#include <stdio.h>

static volatile int steps;

static inline int digit_sum(int number)
{
	int sum = 0;

	while (number) {
		sum += number % 10;
		number /= 10;
	}
	return sum;
}

__attribute__((noinline)) int sieve(int limit)
{
	static char crossed[1000];
	int found = 0;

	for (int candidate = 2; candidate < limit; candidate++) {
		if (crossed[candidate]) {
			steps++; /* composite */
			continue;
		}
		found += digit_sum(candidate);
		for (int multiple = candidate * 2; multiple < limit; multiple += candidate) {
			crossed[multiple] = 1;
			steps += 2; /* crossing */
		}
	}
	if (found < 0)
		puts("impossible"); /* never runs */
	return found;
}

/* All but the last of its lines compile to nothing, so they share an address. */
__attribute__((noinline)) int relay(int value)
{
	int first = value; /* first of the shared */
	int second = first;
	int third = second;

	return third + steps; /* last of the shared */
}

int main(void)
{
	int total = sieve(100);

	total += sieve(1000);
	for (int i = 0; i < 7; i++)
		total += relay(i);
	printf("%d\n", digit_sum(total));
	return 0;
}
