/* At -O2, gcc gives check() a cold part, and keeps scale() only as a clone. */
#include <stdlib.h>

__attribute__((noinline)) int check(int count)
{
	if (count > 100)
		abort();
	return count;
}

static __attribute__((noinline)) int scale(int count, int factor)
{
	return count * factor;
}

int main(int argc, char **argv)
{
	return scale(check(argc), 3) == 0;
}
