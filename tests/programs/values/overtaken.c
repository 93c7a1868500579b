/* Stops its tracer and fills its ring, so that one call's return is lost, and then the next call's entry. */
#include <signal.h>
#include <unistd.h>

#include "opaque.h"

OPAQUE void fill(void)
{
	KEEP(0, 0, 0, 0);
}

OPAQUE int serve(int ticket)
{
	for (int i = 0; ticket == 1 && i < 5000; i++)
		fill();
	if (ticket == 2) {
		kill(getppid(), SIGCONT);
		usleep(700000);
	}
	return ticket;
}

int main(void)
{
	kill(getppid(), SIGSTOP);
	usleep(100000);
	return serve(1) + serve(2) + serve(3) - 6;
}
