/* LLVM binds a value before its line or after it, or loses one where paths join. gcc keeps a first one for too long. */
volatile unsigned int sink;
unsigned int table[4] = { 1, 2, 3, 4 }, scaled[4];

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

#pragma nounroll
	for (int i = 0; i < 3; i++, a >>= 1) {
		unsigned int weight = table[a & 3];

		sum += weight * next[4 * i];
		other += weight * next[4 * i + 1] * kept; // stepped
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

__attribute__((noinline)) unsigned int looped(const volatile unsigned short *next, unsigned int kept)
{
	int a = 1;

	while (a) {
		unsigned short flags = *next++;

		sink = kept; // looped
		a = flags & 32;
	}
	return kept;
}

__attribute__((noinline)) unsigned int shadowed(unsigned int a, unsigned int kept)
{
	{
		unsigned int a = sink + 100;

		sink = a;
		sink = a + 1;
	}
	sink = a + kept; // shadowed
	return a;
}

__attribute__((noinline)) unsigned int pending(unsigned int a, unsigned int kept, unsigned int b)
{
	sink = a;
	a += a / 19;
	if (b > kept) // pending
		sink = b;
	return a ^ kept;
}

__attribute__((noinline)) unsigned int finished(unsigned int kept)
{
	int a;

	for (a = 0; a < 4; a++)
		scaled[a] = table[a] * kept;
	sink = kept; // finished
	return kept;
}

int main(int argc, char **argv)
{
	sink = early(argc + 4, argc + 8) + joined(argc + 4, argc + 8);
	sink = stepped(argc + 4, argc + 8, (unsigned char *)table) + swapped(argc, argc + 8, argc + 11, argc);
	sink = finished(argc + 8);
	sink = looped((unsigned short[]){ 33, 32, 1 }, argc + 8) + shadowed(argc, argc + 8) +
	       pending(argc + 39, argc + 8, argc);
}
