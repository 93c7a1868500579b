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

static int (*volatile pause_for)(useconds_t) = usleep;

// Neither its callee nor its caller can be known.
static int entrust(unsigned int microseconds)
{
	return pause_for(microseconds);
}

static int (*volatile trustee)(unsigned int) = entrust;

// The first call throws, and the second returns from the same frame.
__attribute__((noinline)) void attempt(int number)
{
	if (number == 0)
		throw number;
	sink = number;
}

// The same, by way of a tail call.
__attribute__((noinline)) void retry(int number)
{
	sink = -number;
	attempt(number);
}

int main(int argc, char **)
{
	for (int number = 0; number < argc + 2; number++) {
		try {
			retry(number);
		} catch (int) {
		}
	}
	descend(argc + 3);
	trustee(1);
	return delegate(argc * 5000);
}
