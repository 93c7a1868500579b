/* The seeds of fuzz_values are this, built with -O2 -g -shared -nostdlib: views, pieces, entry and computed values. */
enum mode { OFF, ON = -2 };

struct pair {
	long left;
	enum mode mode : 3;
	char name[3];
	struct pair *next;
};

__thread int own;
volatile long sink;

static inline void peek(const int *pointer)
{
	sink = *pointer;
}

long work(int count, struct pair *pair, long tag)
{
	int step = 1, values[count];
	struct pair local = { tag, ON, "ab", pair };

	step = 2;
	peek(&step);
	for (int i = 0; i < count; i++)
		sink = values[i] = i > own ? i / 3 : local.left;
	__asm__ volatile("" : : "r"(values) : "rdx", "rsi", "memory");
	return step;
}
