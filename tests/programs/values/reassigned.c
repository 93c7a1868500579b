/* Parameters that are given other values at once. */
#define KEEP __attribute__((noinline))

unsigned *volatile kept;
volatile unsigned sink;

KEEP void emit(unsigned n)
{
	sink = n;
}

KEEP unsigned to_constant(unsigned a, unsigned b)
{
	a = 7;
	emit(b);
	emit(a);
	return a;
}

KEEP unsigned to_each_other(unsigned a, unsigned b)
{
	a++;
	b = a;
	kept = &b;
	kept = &a;
	return 1;
}

int main(int argc, char **argv)
{
	return to_constant(argc + 10, argc + 1) + to_each_other(argc + 20, argc + 2) != 8;
}
