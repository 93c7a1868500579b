/* Moves to the other of its first two processors in the middle of each call. */
#define _GNU_SOURCE
#include <sched.h>

static int cpus[2];

static void move_to(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	sched_setaffinity(0, sizeof(set), &set);
}

__attribute__((noinline)) int travel(int ticket)
{
	move_to(cpus[1]);
	return ticket;
}

int main(void)
{
	cpu_set_t allowed;

	sched_getaffinity(0, sizeof(allowed), &allowed);
	for (int cpu = 0, found = 0; cpu < CPU_SETSIZE && found < 2; cpu++)
		if (CPU_ISSET(cpu, &allowed))
			cpus[found++] = cpu;
	for (int ticket = 1; ticket <= 3; ticket++) {
		move_to(cpus[0]);
		travel(ticket);
	}
	return 0;
}
