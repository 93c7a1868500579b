// Calls that end without a return of their own: by an exception, and by a tail call into a library.
#include <unistd.h>

static volatile int sink;

// Level 0 throws, and level 2 catches.
__attribute__((noinline)) void descend(int level)
{
	if (level == 0)
		throw level;
	try {
		descend(level - 1);
	} catch (int) {
		if (level != 2)
			throw;
	}
	usleep(1000);
	sink = level;
}

__attribute__((noinline)) int delegate(unsigned int microseconds)
{
	return usleep(microseconds);
}

int main(int argc, char **)
{
	descend(argc + 3);
	return delegate(argc * 5000);
}
