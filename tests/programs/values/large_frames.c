/* Variables that are spilled in frames of more than a page, or of varying size. Each marked line prints the truth of
 * them. */
#include <stdio.h>
#include <string.h>

#define OPAQUE __attribute__((noipa))
#define SHOW() \
	printf("%ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld %ld\n", a, b, c, d, e, f, g, h, i, j, k, l, m, n)

static OPAQUE long next(long *seed)
{
	return *seed += 7;
}

static OPAQUE void fill(char *text, long n)
{
	sprintf(text, "%ld", n);
}

/* More live numbers than a call keeps in registers, and two parameters that come on the stack. */
#define BODY(room)                                                                                \
	long seed = p1 + p2 + p3 + p4 + p5 + p6 + p7 + p8, sum = 0;                               \
	char text[room];                                                                          \
	long a = next(&seed), b = next(&seed), c = next(&seed), d = next(&seed), e = next(&seed); \
	long f = next(&seed), g = next(&seed), h = next(&seed), i = next(&seed), j = next(&seed); \
	long k = next(&seed), l = next(&seed), m = next(&seed), n = next(&seed);                  \
	fill(text, seed);                                                                         \
	sum += next(&seed)
#define REST                                                                                                   \
	return sum + (a ^ b) * (c ^ d) * (e ^ f) * (g ^ h) * (i ^ j) * (k ^ l) * (m ^ n) + next(&seed) + p10 + \
	       strlen(text)
#define PARAMETERS long p1, long p2, long p3, long p4, long p5, long p6, long p7, long p8, long p9, long p10

static OPAQUE long over_a_page(PARAMETERS)
{
	BODY(5000);
	SHOW(); /* over a page */
	REST;
}

static OPAQUE long in_two_steps(PARAMETERS)
{
	BODY(100000);
	SHOW(); /* in two steps */
	REST;
}

static OPAQUE long probed_in_a_loop(PARAMETERS)
{
	BODY(600000);
	SHOW(); /* probed in a loop */
	REST;
}

static OPAQUE long of_varying_size(PARAMETERS)
{
	char more[5000];

	BODY(p1 * 100);
	fill(more, a);
	SHOW(); /* of varying size */
	REST;
}

static OPAQUE long small_and_varying(PARAMETERS)
{
	BODY(p1 * 100);
	SHOW(); /* small and varying */
	REST;
}

int main(void)
{
	return !(over_a_page(1, 2, 3, 4, 5, 6, 7, 8, 9, 10) + in_two_steps(2, 2, 3, 4, 5, 6, 7, 8, 19, 20) +
		 probed_in_a_loop(3, 2, 3, 4, 5, 6, 7, 8, 29, 30) + of_varying_size(4, 2, 3, 4, 5, 6, 7, 8, 39, 40) +
		 small_and_varying(5, 2, 3, 4, 5, 6, 7, 8, 49, 50));
}
