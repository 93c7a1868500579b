/* The stb workload, which says how long it ran. */
#include <time.h>

#define main workload
#include "stb_workload.c" /* NOLINT(bugprone-suspicious-include) */
#undef main

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec + time.tv_nsec / 1e9;
}

int main(void)
{
	double start = now();

	workload();
	fprintf(stderr, "%.6f seconds of work\n", now() - start);
}
