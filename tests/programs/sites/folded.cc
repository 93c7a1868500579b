// Functions whose code is the same, for a compiler or a linker to fold.
#include <cstdio>

#define KEEP __attribute__((noinline))

extern "C" {
static KEEP int width(int n)
{
	return n * 7 + 2; /* width */
}

static KEEP int height(int n)
{
	return n * 7 + 2; /* height */
}

KEEP int alone(int n)
{
	return n * 9 + 4;
}

int nickname(int n) __attribute__((alias("alone")));
}

struct Box {
	static KEEP int left(int n)
	{
		return n * 11 + 1;
	}
	static KEEP int right(int n)
	{
		return n * 11 + 1;
	}
};

template <typename T> KEEP T scaled(T n)
{
	return n * 13 + 5; /* scaled */
}

int main(int argc, char **)
{
	std::printf("%d %d %d\n", width(argc), height(argc + 1), nickname(argc + 2));
	std::printf("%d %d\n", Box::left(argc), Box::right(argc + 1));
	std::printf("%ld %lld\n", scaled<long>(argc + 3), scaled<long long>(argc + 4));
}
