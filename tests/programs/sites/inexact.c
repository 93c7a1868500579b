/* Lines whose executions no instruction can count, each beside one that can. */
#define KEEP __attribute__((noinline))

static volatile int sink, rounds = 64;
static int numbers[64];

KEEP void use(int n)
{
	sink = n;
}

KEEP void add_to_all(int n)
{
	use(n); /* before the loop */
	for (int i = 0; i < 64; i++)
		numbers[i] += n; /* vectorised */
}

KEEP int choose(int n, int limit)
{
	int result = n * 3;

	use(n); /* before the choice */
	if (n > limit)
		result = limit + 5; /* chosen */
	return result;
}

KEEP unsigned long start(unsigned long seed, unsigned long size)
{
	unsigned long state;

	if (size > 40) {
		state = seed * size / (sink | 1);
		use(state);
	} else {
		state = seed + 0x123456789abcdef; /* hoisted */
	}
	return state ^ state >> 7;
}

int main(void)
{
	for (int n = 0; n < rounds; n++) {
		add_to_all(n);
		sink = choose(n, rounds - 4);
		sink = start(sink, n);
	}
	return !numbers[5];
}
