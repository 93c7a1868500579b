/* A master, a worker and the worker's own child. On each line of input the master serves once, and the others twice. */
#include <stdio.h>
#include <unistd.h>

volatile int served;

__attribute__((noinline)) void serve(int depth)
{
	served += depth;
}

/* Passes each byte down the family, and answers when those below have. */
static void work(int depth, int in, int out)
{
	int down[2], up[2];
	char byte = '\n';

	if (depth < 2 && pipe(down) == 0 && pipe(up) == 0 && fork() == 0) {
		close(down[1]);
		work(depth + 1, down[0], up[1]);
		_exit(0);
	}
	while (read(in, &byte, 1) == 1) {
		if (depth < 2 && (write(down[1], &byte, 1) != 1 || read(up[0], &byte, 1) != 1))
			return;
		serve(depth);
		if (depth)
			serve(depth);
		if (write(out, &byte, 1) != 1)
			return;
	}
}

int main(void)
{
	work(0, STDIN_FILENO, STDOUT_FILENO);
	return 0;
}
