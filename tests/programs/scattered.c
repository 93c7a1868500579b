/* Inlined copies whose code is in several pieces, some of them cold. It is built as a library, with -DENTRY=NAME. */
#ifndef ENTRY
#define ENTRY entry
#endif

#define INLINED static inline __attribute__((always_inline))

void give_up(long value) __attribute__((cold));
long fetch(long index);

INLINED long checked(long value)
{
	if (__builtin_expect(value < 0, 0))
		give_up(value);
	return value * 7 + 3;
}

INLINED long sum(long count)
{
	long total = 0;

	for (long i = 0; i < count; i++)
		total += checked(fetch(i));
	return total;
}

static __attribute__((noinline)) long larger(long first, long second)
{
	return sum(first) > sum(second) ? checked(first) : checked(second);
}

long ENTRY(long count)
{
	long total = sum(count);

	if (total & 1)
		total += larger(total, count);
	return checked(total) + sum(total);
}
