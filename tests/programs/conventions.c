/* What each processor does in its own way: floats in structs, thread-locals, errno, a switch's table and an atomic. */
#include <errno.h>
#include <stdio.h>
#include <sys/auxv.h>
#include <unistd.h>

#define KEPT __attribute__((noinline))

struct colour {
	float red, green, blue;
};

struct box {
	double left, top, right, bottom;
};

struct reading {
	double value;
	long count;
};

volatile long sink;
long shared;
__thread long turns = 100;
static __thread int depth = 7;

KEPT struct colour tint(float level)
{
	return (struct colour){ level, level / 2, level / 4 };
}

KEPT struct box frame(double side)
{
	return (struct box){ 1, 2, 1 + side, 2 + side };
}

KEPT struct reading gauge(long double exact, long count)
{
	return (struct reading){ (double)exact, count };
}

KEPT void note(long number)
{
	static __thread int notes;

	turns++;
	sink = number + depth++ + notes++;
	__atomic_fetch_add(&shared, number, __ATOMIC_SEQ_CST); /* atomic */
}

KEPT void choose(int n)
{
	switch (n % 7) {
	case 0:
		sink = 3; /* case 0 */
		__attribute__((fallthrough));
	case 1:
		sink += n; /* case 1 */
		break;
	case 2:
	case 3:
		sink ^= n; /* case 2 */
		break;
	case 4:
		sink -= n; /* case 4 */
		break;
	case 5:
		sink *= n; /* case 5 */
		break;
	case 6:
		sink |= n; /* case 6 */
	}
}

KEPT long twice(long n)
{
	sink = n;
	return 2 * n;
}

/* A tail call, after the frame has been taken down. */
KEPT long hand_over(long n)
{
	note(n);
	return twice(n + 1);
}

/* From then on, and until its next system call, the kernel stores the thread's registers in another form. */
static void use_long_vectors(void)
{
#ifdef __aarch64__
	if (getauxval(AT_HWCAP) & HWCAP_SVE)
		__asm__ volatile(".inst 0x2538c01f" ::: "v31"); /* mov z31.b, #0 */
#endif
}

int main(int argc, char **argv)
{
	double sum = 0;

	close(-1);
	for (int i = argc; i <= 2; i++) {
		sum += hand_over(i) + tint(i).blue + frame(i).bottom + gauge(i + 0.5L, i).value;
		use_long_vectors();
	}
	for (int i = argc - 1; i < 17; i++)
		choose(i);
	printf("%g %ld\n", sum, shared);
	return 0;
}
