/* A library in which a tail call of another lands. */
#include <stdlib.h>

int apply(int (*function)(int), int n);

int apply_abs(int n)
{
	return 2 * apply(abs, n);
}
