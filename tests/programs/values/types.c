/* One value of every C type, passed to functions that the optimiser must leave alone. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "opaque.h"

enum colour { RED, GREEN = 5, BLUE = -2 };

struct point {
	int x, y;
};

struct flags {
	unsigned int low : 3;
	int negative : 5;
	unsigned int wide : 20;
	bool on : 1;
	enum colour colour : 4;
};

struct __attribute__((packed)) packed {
	char first;
	uint64_t spans : 60;
	uint16_t odd;
};

struct node {
	struct node *next;
	long id;
	const char *label;
	char tag[4];
	struct point at;
	union {
		int number;
		unsigned char bytes[4];
	};
	short grid[2][3];
	double weight;
};

struct wide {
	long a, b, c;
};

int counter = 41;
static struct point origin = { -3, 4 };
static const char *names[] = { "zero", "one" };
long many[1000];
char text[9000];

OPAQUE void integers(signed char tiny, unsigned short small, int plain, unsigned long huge, long least, bool yes,
		     char letter, enum colour colour)
{
	KEEP(tiny, small, plain, huge);
	KEEP(least, yes, letter, colour);
}

OPAQUE void reals(float *single, double *real, long double *extended, __int128 *wide)
{
	KEEP(single, real, extended, wide);
}

OPAQUE void bits(struct flags *flags, struct packed *packed)
{
	KEEP(flags, packed, 0, 0);
}

OPAQUE void visit(struct node *node)
{
	static int visits = 100;

	visits++;
	KEEP(node, &visits, &origin, names); /* in visit */
}

OPAQUE void by_value(struct point point, struct wide wide, int after)
{
	KEEP(point.x, point.y, wide.a + wide.b + wide.c, after);
}

OPAQUE void say(const char *first, const char *second, int *number)
{
	KEEP(first, second, number, 0);
}

OPAQUE struct point make_point(int x)
{
	return (struct point){ x, -x };
}

OPAQUE struct wide make_wide(long a)
{
	return (struct wide){ a, a + 1, a + 2 };
}

OPAQUE enum colour pick(int index)
{
	return index ? BLUE : (enum colour)77;
}

OPAQUE const char *name_of(int index)
{
	return index < 2 ? names[index] : NULL;
}

OPAQUE struct node *next_of(struct node *node)
{
	return node->next;
}

static void call_with_pointers(void)
{
	struct node last = { NULL, 0, NULL, "abcd", { 7, 8 }, { 0 }, { { 0 } }, 0 };
	struct node first = { &last, 1, "head", "ab", { 1, -2 }, { 0x04030201 }, { { 1, 2, 3 }, { -4, 5, 6 } }, 2.5 };
	size_t page = getpagesize();
	char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int *last_int = (int *)(pages + page) - 1;

	visit(&first);
	visit(&last);
	visit(NULL);
	visit((struct node *)0x123456789000);
	next_of(&first);
	next_of(&last);

	munmap(pages + page, page);
	say("", "tab\t\"quoted\"", last_int);
	say(NULL, (char *)8, last_int + 1);
	memset(text, 'x', sizeof(text) - 1);
	say(text, "short", &counter);
}

int main(void)
{
	float single = 0.1f;
	double real = -1e300;
	long double extended = 3.25L;
	__int128 wide = -5;
	struct flags flags = { 5, -3, 0xabcde, true, BLUE };
	struct packed packed = { 'p', 0xfedcba987654321, 513 };

	for (int i = 0; i < 1000; i++)
		many[i] = i * i;
	integers(-100, 65535, -7, UINT64_MAX, INT64_MIN, true, 'A', GREEN);
	reals(&single, &real, &extended, &wide);
	bits(&flags, &packed);
	call_with_pointers();
	by_value((struct point){ 11, -12 }, (struct wide){ 1, 2, 3 }, 9);
	printf("%d %ld %d %d %s %p\n", make_point(6).y, make_wide(20).c, pick(0), pick(1), name_of(1), name_of(2));
	printf("%p\n", (void *)&counter);
	return 0;
}
