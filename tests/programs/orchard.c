/* Known call paths for the reports: two callers, recursion, two levels of inlining, and a namesake in orchard_twin.c.
 */
#include <stdlib.h>

#define OUT_OF_LINE __attribute__((noinline, noclone))
#define IN_LINE static inline __attribute__((always_inline))

enum fruit { APPLE, PEAR };

volatile long harvest;
long baskets[64];

void twin(int times);

IN_LINE void weigh(long grams)
{
	harvest += grams; /* in weigh */
}

IN_LINE void sort_out(long grams)
{
	weigh(grams * 3); /* calls weigh */
	harvest ^= 1;
}

OUT_OF_LINE void pick(long grams, enum fruit fruit, const char *label)
{
	baskets[grams & 63] += fruit + label[0]; /* in pick */
	sort_out(grams);			 /* calls sort_out */
}

OUT_OF_LINE static void helper(void)
{
	harvest += 2;
}

OUT_OF_LINE void left(long grams)
{
	pick(grams, APPLE, "left");
	harvest++;
}

OUT_OF_LINE void right(long grams, const char *label)
{
	pick(grams, PEAR, label);
	harvest--;
}

OUT_OF_LINE void climb(int height)
{
	if (height)
		climb(height - 1);
	else
		left(100);
	harvest += height;
}

/* usage: orchard ROUNDS [LABEL] */
int main(int argc, char **argv)
{
	int rounds = atoi(argv[1]);

	for (int i = 0; i < rounds; i++) {
		left(9);
		left(10);
		right(-1, argc > 2 ? argv[2] : "right");
		climb(3);
		helper();
	}
	twin(2 * rounds);
	return 0;
}
