/* Tail calls in a library, which knows nothing of what its callees do. */
#include <string.h>

int apply(int (*function)(int), int n)
{
	return n < 0 ? -1 : function(n + 1);
}

__attribute__((noinline)) int apply_and_add(int (*function)(int), int n)
{
	return function(n) + 1000;
}

int hand_on(int (*function)(int), int n)
{
	return apply_and_add(function, n + 1);
}

size_t rest_length(const char *text)
{
	return strlen(text + 1);
}
