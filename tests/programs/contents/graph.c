/* Pointers to follow, with cycles, and values that outgrow the limits. */
#include <stdlib.h>
#include <wchar.h>

struct header {
	const char *name;
	struct header *next, *previous;
};

struct request {
	int id;
	struct header *headers;
	struct request *self;
	int *missing, *wild;
	void *opaque;
	void (*release)(void *);
	long double weight;
	wchar_t title[8];
};

int numbers[3000];

__attribute__((noinline)) void serve(struct request *r)
{
	__asm__ volatile("" : : "r"(r) : "memory");
}

static void discard(void *unused)
{
}

int main(void)
{
	struct header headers[3] = { { "host", &headers[1], NULL },
				     { "accept", &headers[2], &headers[0] },
				     { "cookie", &headers[0], &headers[1] } };
	struct request r = { 7, headers, &r, NULL, (int *)16, (void *)32, discard, -2.5L, L"caf\u00e9" };

	for (int i = 0; i < 3000; i++)
		numbers[i] = -i;
	serve(&r);
}
