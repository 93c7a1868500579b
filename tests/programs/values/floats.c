/* Floats and wide integers that optimised code keeps in registers. */
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef __clang__
#define OPAQUE __attribute__((noinline))
#else
#define OPAQUE __attribute__((noipa))
#endif

struct place {
	double north, east;
};

struct reading {
	float low, high;
	long count;
};

volatile double sink;
__int128 balances[] = { -1, (__int128)1 << 100 };

OPAQUE void keep(double number)
{
	sink = number;
}

OPAQUE double interest(int id, double sum, float rate)
{
	double gain = sum * rate;

	keep(gain); /* gain is known */
	return sink + id;
}

OPAQUE struct place shifted(double by, struct place from)
{
	return (struct place){ from.north + by, from.east - by };
}

OPAQUE struct reading measure(float middle, long count)
{
	return (struct reading){ middle - 1, middle + 1, count };
}

OPAQUE __int128 negated(unsigned __int128 wide)
{
	return -(__int128)wide;
}

OPAQUE void step(long n, double half, float quarter)
{
	sink = n + half + quarter;
}

static void *count_from(void *first)
{
	for (long n = (long)first; n < (long)first + 500; n++)
		step(n, n / 2.0, n / 4.0f);
	return NULL;
}

static void count_in_threads(void)
{
	pthread_t threads[4];

	for (long i = 0; i < 4; i++)
		pthread_create(&threads[i], NULL, count_from, (void *)(i * 500));
	for (long i = 0; i < 4; i++)
		pthread_join(threads[i], NULL);
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";

	if (strcmp(mode, "real-time") == 0 && sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 2 }) < 0)
		return 1;
	if (strcmp(mode, "threads") == 0)
		count_in_threads();
	while (strcmp(mode, "obey") == 0 && getchar() == '\n') {
		count_from(0);
		puts("counted");
		fflush(stdout);
	}
	sink = interest(1, 200, 0.25f);
	sink = interest(2, -8, 1.5f);
	sink = shifted(0.5, (struct place){ 51, -3 }).east;
	sink = measure(2.5f, 7).high;
	sink = negated(((unsigned __int128)1 << 90) + 1);
	sink = negated(((unsigned __int128)1 << 90) + 2);
	sink = negated(12);
	return 0;
}
