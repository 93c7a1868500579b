/* Two processes each have a job at one address. The parent's starts first and finishes first. */
#include <sys/wait.h>
#include <unistd.h>

#define KEPT __attribute__((noinline, used))

static volatile int job;

KEPT void start(volatile int *job, int starter, int ticket)
{
	*job = starter + ticket;
}

KEPT void finish(volatile int *job, int finisher, int ticket)
{
	*job = finisher - ticket;
}

int main(int argc, char **argv)
{
	int to_parent[2], to_child[2];
	char byte = 0;

	if (pipe(to_parent) || pipe(to_child))
		return 1;
	start(&job, 0, 10);
	if (fork() == 0) {
		start(&job, 1, 11);
		if (write(to_parent[1], &byte, 1) != 1 || read(to_child[0], &byte, 1) != 1)
			return 1;
		finish(&job, 1, 10);
		return 0;
	}
	if (read(to_parent[0], &byte, 1) != 1)
		return 1;
	finish(&job, 0, 11);
	return write(to_child[1], &byte, 1) != 1 || wait(NULL) < 0;
}
