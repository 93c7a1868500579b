/* Calls reached() through stacks of several kinds. The first argument picks one. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#define KEPT __attribute__((noinline))

volatile int sink;

KEPT void reached(int depth)
{
	sink = depth; /* in reached */
}

static inline __attribute__((always_inline)) void folded(int depth)
{
	reached(depth); /* calls reached */
	sink++;
}

KEPT int inner(int depth)
{
	folded(depth); /* calls folded */
	return sink;
}

KEPT int outer(int depth)
{
	sink = inner(depth); /* calls inner */
	return sink;
}

KEPT int recurse(int depth)
{
	sink = depth ? recurse(depth - 1) : outer(0);
	return sink;
}

KEPT int bulky(void)
{
	volatile char room[100000];

	room[0] = (char)outer(0);
	return room[0];
}

KEPT int realigned(int size)
{
	_Alignas(64) volatile char aligned[64];
	volatile char variable[size];

	aligned[0] = variable[0] = (char)outer(0);
	return aligned[0] + variable[0];
}

KEPT void handler(int number)
{
	exit(outer(0) < 0);
}

KEPT int crash(const volatile int *nowhere)
{
	return *nowhere; /* faults */
}

KEPT void *in_thread(void *unused)
{
	sink = outer(0);
	return NULL;
}

KEPT int compare(const void *a, const void *b)
{
	return outer(0) + 1;
}

int main(int argc, char **argv)
{
	const char *kind = argv[1];
	int count = argc > 2 ? (int)strtol(argv[2], NULL, 10) : 1, pair[] = { 1, 2 };
	pthread_t thread;

	if (strcmp(kind, "recursion") == 0) {
		sink = recurse(count);
	} else if (strcmp(kind, "bulky") == 0) {
		sink = bulky();
	} else if (strcmp(kind, "realigned") == 0) {
		sink = realigned(count);
	} else if (strcmp(kind, "signal") == 0) {
		signal(SIGSEGV, handler);
		sink = crash((const int *)argv[argc]);
	} else if (strcmp(kind, "thread") == 0) {
		pthread_create(&thread, NULL, in_thread, NULL);
		pthread_join(thread, NULL);
	} else if (strcmp(kind, "libc") == 0) {
		qsort(pair, 2, sizeof(pair[0]), compare);
	} else {
		for (int i = 0; i < count; i++)
			sink = outer(i % 4 ? 7 : i); /* calls outer */
	}
	return 0;
}
