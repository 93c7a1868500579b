/* Loops that clang unrolls in part, unrolls whole, and peels. */
static volatile long sink, other;
static volatile int rounds = 23;

__attribute__((noinline)) void use(long n)
{
	sink = n;
}

static inline void store(int n)
{
	sink = n;
}

int main(void)
{
	int count = rounds;

	for (int i = 0; i < count; i++) {
		sink = i; /* in part */
		other = i;
	}
	for (int i = 0; i < 5; i++) {
		use(i); /* whole */
		other = i;
	}
	for (int i = 0; i < count; i++) {
		store(i); /* calling */
		other = i;
	}
	for (int i = 0, last = -1; i < count; last = i++) {
		use(i); /* peeled */
		if (i)
			use(last);
	}
	for (int i = 0; i < count; i++)
		sink = i; /* alone */
	for (int i = 0; i < (count & 7); i++) {
		if (sink > 5) /* tested */
			other = i;
	}
}
