/*
 * Serves each request, and prints for each condition the ids of those that meet it, as the compiler sees it.
 * CONDITIONS names a file with a line CONDITION(...) for each.
 */
#include "requests.h"

#include <fnmatch.h>

int threshold = 3;
volatile long total;

__attribute__((noinline)) int serve(struct request *r, int n, unsigned long wide)
{
	total += r->id + n + wide;
	return r->id % 5;
}

int main(void)
{
	make_requests();
	for (struct request *r = requests; r < requests + REQUEST_COUNT; r++)
		total += serve(r, r->size, r->serial);

#define CONDITION(...)                                                          \
	for (struct request *r = requests; r < requests + REQUEST_COUNT; r++) { \
		int n = r->size;                                                \
		unsigned long wide = r->serial;                                 \
                                                                                \
		if (__VA_ARGS__)                                                \
			printf("%d ", r->id);                                   \
	}                                                                       \
	putchar('\n');
#ifdef CONDITIONS
#include CONDITIONS
#endif
	return 0;
}
