/*
 * flat_out [orphan]: calls work() as fast as it can. Each SIGUSR1 prints the calls and the nanoseconds of CPU time so
 * far. As an orphan, it waits for a line first, and the work is done by a grandchild whose parent has ended.
 */
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static volatile sig_atomic_t is_asked;
volatile long total;

__attribute__((noipa)) void rarely(void)
{
	total = 0; /* the rare line */
}

__attribute__((noipa)) long work(long i)
{
	if (i < 0)
		rarely();
	return i;
}

static void ask(int number)
{
	is_asked = 1;
}

static void spin(void)
{
	struct timespec used;

	alarm(60);
	for (long i = 0;; i++) {
		total += work(i);
		if (!is_asked)
			continue;
		is_asked = 0;
		clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
		printf("%ld %ld\n", i, used.tv_sec * 1000000000 + used.tv_nsec);
	}
}

int main(int argc, char **argv)
{
	setlinebuf(stdout);
	signal(SIGUSR1, ask);
	printf("%d\n", getpid());
	if (argc == 1)
		spin();
	getchar();
	if (fork() != 0)
		return getchar() == 0;
	if (fork() != 0)
		return 0;
	printf("%d\n", getpid());
	spin();
}
