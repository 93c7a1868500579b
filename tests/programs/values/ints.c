/* Variables that survive only as arithmetic on an int, which compilers describe as if it were a long. */
#include "opaque.h"

OPAQUE void use(int n, unsigned int hash, long size)
{
	KEEP(n, hash, size, 0);
}

OPAQUE void compute(int n, unsigned int hash, long size)
{
	int quarter = n / 4, rest = n % 3, half = n >> 1, kilobytes = size / 1024;
	unsigned int mixed = (hash * 31) >> 4;
	long wide = n / 2, spare = -size % 1000, scaled = n * -5;

	use(n, hash, size); /* all computed */
	use(n, hash, size);
}

int main(void)
{
	volatile long stray_bits = 5L << 32;

	compute(-7, 4000000000u, 3000000001);
	compute(stray_bits + 9, stray_bits + 2, 2048);
}
