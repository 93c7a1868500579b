/* Lines of which gcc keeps only a constant, and loads it ahead of the tests that lead to them. */
#define KEEP __attribute__((noipa))

static volatile int sink;
static int table[16];

KEEP int one(int n)
{
	if (n < 3)
		return -1; /* one */
	table[n] += sink;
	return table[n - 1];
}

KEEP int either(int n)
{
	if (!n || sink > 8)
		return 7; /* either */
	table[n] += sink;
	return table[n - 1];
}

KEEP int both(int n)
{
	if (n > 4 && sink < 7)
		return 0; /* both */
	return table[n] += 2;
}

KEEP int selected(int n, int limit)
{
	if (n > limit)
		return limit * 4; /* selected */
	return n + 1;
}

static inline void sometimes(int n)
{
	if (n)
		sink = n;
	sink = 0;
}

KEEP void never(void)
{
	sometimes(0);
}

int main(void)
{
	for (int n = 0; n < 12; n++) {
		sometimes(n);
		never();
		sink = n;
		one(n);
		either(n);
		both(n);
		selected(n, 5);
	}
}
