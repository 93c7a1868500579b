/* Functions that lie at the same offset in their pages. A child and its parent call the Nth one N times each. */
#include <sys/wait.h>
#include <unistd.h>

#define PAGED __attribute__((noipa, aligned(4096)))

PAGED int first(int n)
{
	return n + 10;
}

PAGED int second(int n)
{
	return n + 20;
}

PAGED int third(int n)
{
	return n + 30;
}

int main(void)
{
	int child = fork();

	first(1);
	for (int i = 0; i < 2; i++)
		second(2);
	for (int i = 0; i < 3; i++)
		third(3);
	return child && wait(NULL) != child;
}
