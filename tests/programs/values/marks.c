/* A USDT mark whose arguments are in a register, a constant and a global. */
#include <sys/sdt.h>

#include "opaque.h"

short level = -4;

OPAQUE void fire(int index, const char *word)
{
	DTRACE_PROBE4(shop, sale, index, -9, level, word);
}

int main(void)
{
	fire(-1, "first");
	level--;
	fire(2, "second");
	return 0;
}
