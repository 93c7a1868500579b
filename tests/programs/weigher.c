/* A few calls of each shape: a leaf, nested calls, a tail call, and results in registers and in memory. */
#include <stdio.h>
#include <unistd.h>

#define KEPT __attribute__((noipa))

enum { ROUNDS = 12 };

struct pair {
	long low, high;
};

struct crate {
	long id, width, height, depth;
};

const char *names[] = { "zero", "one", "two", "three" };
long total;
__thread long turns = 100;

KEPT long weigh(long id, const char *name)
{
	long weight = id * 3;

	if (id % 4 == 1)
		total += name[0]; /* odd one */
	return weight;
}

KEPT struct pair split(long id)
{
	return (struct pair){ id, id + 50 };
}

KEPT struct crate pack(long id)
{
	return (struct crate){ id, id + 1, id + 2, weigh(id, names[id % 4]) };
}

KEPT long ship(long id)
{
	struct crate crate = pack(id);

	turns++;
	total += crate.depth + split(id).high; /* packed */
	return crate.depth + 1;
}

KEPT long forward(long id)
{
	return ship(id);
}

int main(void)
{
	long sum = 0;

	for (long id = 0; id < ROUNDS; id++) {
		sum += forward(id);
		usleep(10000);
	}
	printf("%ld %ld %ld\n", sum, total, turns);
	return 0;
}
