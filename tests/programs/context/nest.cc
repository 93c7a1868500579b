// Each call of leaf() is told whether it is within handle(), and who calls it.
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <thread>
#include <unistd.h>

#define APART extern "C" __attribute__((noinline))
#define STAY __asm__ volatile("" ::: "memory")

static thread_local jmp_buf back;
void *volatile kept;

APART void leaf(int inside, const char *by)
{
	__asm__ volatile("" : : "r"(inside), "r"(by) : "memory");
}

APART void tail(int inside)
{
	leaf(inside, "tail");
	STAY;
}

enum way { RETURNS, THROWS, JUMPS, TAIL_CALLS };

APART void handle(int depth, way ending)
{
	leaf(1, "handle");
	if (depth)
		handle(depth - 1, ending);
	if (ending == THROWS)
		throw depth;
	if (ending == JUMPS)
		longjmp(back, 1);
	if (ending == TAIL_CALLS)
		return tail(1);
	kept = malloc(7001);
	leaf(1, "handle");
	STAY;
}

// These leave the dead frames of handle() untouched, far above the next hit.
APART void padded(way ending)
{
	volatile char room[2048];

	room[0] = 0;
	handle(2, ending);
	room[1] = room[0];
}

APART void outside()
{
	volatile char room[16384];

	room[0] = 0;
	leaf(0, "outside");
	room[1] = room[0];
}

static inline __attribute__((always_inline)) void spread()
{
	leaf(2, "spread");
	tail(2);
	STAY;
}

APART void serve()
{
	padded(RETURNS);
	outside();
	try {
		padded(THROWS);
	} catch (int) {
	}
	outside();
	if (!setjmp(back))
		padded(JUMPS);
	outside();
	padded(TAIL_CALLS);
	outside();
	spread();
	tail(0);
	kept = malloc(7002);
}

APART int nap(int milliseconds, int depth)
{
	if (depth)
		nap(0, depth - 1);
	if (milliseconds)
		usleep(milliseconds * 1000);
	STAY;
	return milliseconds;
}

int main(int argc, char **)
{
	std::thread other(serve);

	serve();
	other.join();
	for (int i = 0; i < 20; i++)
		kept = (void *)(long)nap(i == 7 ? 300 : 0, argc + 1);
	printf("%d\n", getpid());
}
