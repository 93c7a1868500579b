/* Longs that are spilled and die, and then ints that take their slots. The program prints the longs. */
#include <stdio.h>

volatile int counter;

__attribute__((noinline)) static int next(void)
{
	return counter += 7;
}

#define EACH(DO) DO(0) DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13)
#define MAKE_LONG(n) long wide##n = next() * 5000000000L;
#define PRINT_LONG(n) printf("%ld\n", wide##n);
#define MAKE_INT(n) int narrow##n = next();
#define USE_INT(n) counter = next() ^ narrow##n;

int main(void)
{
	EACH(MAKE_LONG)
	next();
	EACH(PRINT_LONG)
	EACH(MAKE_INT)
	next(); /* dead by now */
	EACH(USE_INT)
	return 0;
}
