/* Functions that look at their own return address, which must stay the true one. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>

#define KEEP __attribute__((noinline))

extern char __executable_start, etext;
static volatile int sink;

KEEP int is_called_from_program(int n)
{
	char *caller = __builtin_return_address(0);

	sink = n;
	return caller > &__executable_start && caller < &etext;
}

KEEP int hands_on(int n)
{
	return is_called_from_program(n + 1);
}

KEEP void *next_symbol(const char *name)
{
#ifdef WITH_DLSYM
	return dlsym(RTLD_NEXT, name);
#else
	return (void *)(name + sink);
#endif
}

int main(void)
{
	printf("%d %d %d\n", is_called_from_program(sink), hands_on(sink), next_symbol("puts") != NULL);
}
