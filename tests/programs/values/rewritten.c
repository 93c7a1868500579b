/* LLVM binds a value before its line, or loses one where paths join. */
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

int main(int argc, char **argv)
{
	sink = early(argc + 4, argc + 8) + joined(argc + 4, argc + 8);
}
