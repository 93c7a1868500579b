/* What the calling convention treats specially: vectors, aligned structs, results in memory. And arrays of any length.
 */
#include "opaque.h"

typedef long vector __attribute__((vector_size(16)));

struct extended {
	long double real;
	long tag;
};

struct triple {
	long a, b, c;
};

OPAQUE vector doubled(vector lanes, long after)
{
	KEEP(after, 0, 0, 0);
	return lanes + lanes;
}

OPAQUE void spilled(long a, long b, long c, long d, long e, long f, char odd, struct extended aligned, short last)
{
	KEEP(a + b + c + d + e + f, odd, aligned.tag, last);
}

static __attribute__((noinline)) struct triple counted(long from)
{
	KEEP(from, 0, 0, 0);
	return (struct triple){ from, from + 1, from + 2 };
}

OPAQUE void squares(int count)
{
	int table[count];

	for (int i = 0; i < count; i++)
		table[i] = i * i;
	KEEP(table, count, 0, 0); /* filled */
}

int main(int argc, char **argv)
{
	struct triple triple = counted(argc);

	KEEP(&triple, 0, 0, 0);
	doubled((vector){ 1, 2 }, 3);
	spilled(1, 2, 3, 4, 5, 6, 7, (struct extended){ 2.5, 8 }, -9);
	squares(argc + 3);
	squares(argc + 69);
}
