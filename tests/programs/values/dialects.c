/* A thread-local, a global that shrinks to a flag, and constants: each is described amiss under some flag of -g. */
#include "opaque.h"

__thread int own = 77;
static int mode;

OPAQUE void use(long number)
{
	KEEP(number, 0, 0, 0);
}

OPAQUE void work(void)
{
	int step = 5;

	use(step);
	step = 6;
	use(own + mode); /* step is 6 */
	use(step);
}

int main(int argc, char **argv)
{
	if (argc)
		mode = 42;
	work();
}
