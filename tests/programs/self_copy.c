/* Runs a copy of one of its functions, as a virtual machine might. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { SIZE = 1 << 16 };

__attribute__((noinline)) int triple(int number)
{
	return 3 * number;
}

int main(void)
{
	char *copy = mmap(NULL, SIZE, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	memcpy(copy, (const void *)triple, 64);
	printf("%d\n", ((int (*)(int))copy)(14));
	return 0;
}
