/* LLVM binds a value before its line or after it, or loses one where paths join. gcc loses one that was lent. */
volatile unsigned int sink;
unsigned int table[4] = { 1, 2, 3, 4 };

__attribute__((noinline)) unsigned int early(unsigned int a, unsigned int kept)
{
	unsigned int c = a ^ kept; // early
	c += a / 3;
	a = 24;
	sink = c;
	return a + kept;
}

__attribute__((noinline)) unsigned int joined(unsigned int a, unsigned int kept)
{
	if (kept & 1) {
		sink = a;
		a = table[a & 3] + kept;
	}
	sink = kept; // joined
	return kept;
}

__attribute__((noinline)) unsigned int stepped(unsigned int a, unsigned int kept, const unsigned char *next)
{
	unsigned int sum = 0, other = 0;

	for (; a; a >>= 1, next += 4) {
		sum += table[a & 3] * next[0];
		other += next[1] * kept; // stepped
	}
	return sum ^ other ^ kept;
}

__attribute__((noinline)) unsigned int swapped(unsigned int a, unsigned int kept, unsigned int b, unsigned int c)
{
	if (a < b) {
		unsigned int t = a;

		sink = c * 7;
		a = b, b = t;
		sink = c ^ kept; // swapped
	}
	return a / (b | 1) + kept;
}

static inline void count_odd(const unsigned int *numbers, unsigned int length, unsigned int *count)
{
	unsigned int n = 0;

	for (unsigned int i = 0; i < length; i++)
		n += numbers[i] & 1 ? 2 : 0;
	*count = n - 1;
}

__attribute__((noinline)) unsigned int filled(unsigned int length, unsigned int kept)
{
	unsigned int a = 0;

	count_odd(table, length, &a);
	sink = a;
	sink = kept; // filled
	return kept;
}

int main(int argc, char **argv)
{
	sink = early(argc + 4, argc + 8) + joined(argc + 4, argc + 8);
	sink = stepped(argc + 4, argc + 8, (unsigned char *)table) + swapped(argc, argc + 8, argc + 11, argc);
	sink = filled(argc + 3, argc + 8);
}
