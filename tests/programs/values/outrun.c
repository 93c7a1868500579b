/* Stops its tracer, fills the ring of one processor, and then enters calls on either that end on the other. */
#define _GNU_SOURCE
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "opaque.h"

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

OPAQUE void fill(void)
{
	KEEP(0, 0, 0, 0);
}

OPAQUE int travel(int ticket, int destination)
{
	move_to(destination);
	return ticket;
}

int main(int argc, char **argv)
{
	int full = atoi(argv[1]), spare = atoi(argv[2]), tracer = getppid();

	move_to(spare);
	kill(tracer, SIGSTOP);
	usleep(100000);
	travel(1, spare);
	move_to(full);
	for (int i = 0; i < 3000; i++)
		fill();
	move_to(spare);
	travel(2, full);  /* its return is lost */
	travel(3, spare); /* its entry is lost */
	kill(tracer, SIGCONT);
	usleep(500000);
	travel(4, spare);
	return 0;
}
