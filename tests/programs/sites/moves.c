/* Lines whose sites could move to a cheaper instruction, and what must hold them back. It prints what it saw. */
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

struct pair {
	long left, right;
};

static sigjmp_buf recovery;
long total;

__attribute__((noinline, weak)) void note(long value)
{
	total += value;
}

__attribute__((noinline)) long scramble(unsigned long key, int step)
{
	if ((key >> 3 & 5) == 0)
		note(step - 7);
	return (long)key;
}

__attribute__((noinline)) void overwrite(struct pair *pair, long value)
{
	pair->right = value;
	__asm__ volatile("" ::: "memory");
	pair->left = value * 3; /* the store */
	if (value & 1)
		note(value);
	note(0);
}

__attribute__((noinline)) void follow(const long *pointer, int round)
{
	if (*pointer > round) /* may fault */
		note(round);
	note(1); /* after the fault */
	total++;
}

struct link {
	const struct link *next;
	const long *value;
};

__attribute__((noinline)) void sum(const struct link *first, long *into)
{
	const struct link *link = first;

	note(0);
#ifdef __x86_64__
	__asm__ volatile("" : "+a"(link)); /* so that an instruction lies between the call and the loop */
#else
	__asm__ volatile("mov %0, %0" : "+r"(link));
#endif
	do {
		long value = *link->value; /* the head of the loop */
		__asm__ volatile("" : "+r"(value) : : "memory");
		*into += value; /* not after a fault */
		link = link->next;
	} while (link);
}

__attribute__((noinline)) void check(const long *pointer, long *const *errors)
{
	if (*pointer < 0)
		++**errors; /* seldom */
}

static const long limit = 1;

__attribute__((noinline)) void spoil(long value)
{
	*(volatile long *)&total = value; /* before the constant */
	*(volatile long *)&limit = value;
	note(value); /* after the constant */
	total++;
}

static void recover(int number)
{
	siglongjmp(recovery, 1);
}

int main(void)
{
	static struct pair pair = { 100, 0 };

	signal(SIGSEGV, recover);
	for (volatile int round = 0; round < 4; round++) {
		printf("%d %d %ld\n", round * 9, 3 - round * 5, pair.left);
		scramble(round * 9, 3 - round * 5);
		overwrite(&pair, round);
		if (!sigsetjmp(recovery, 1))
			follow(round % 2 ? NULL : &pair.left, round);
	}

	static const struct link links[] = { { links + 1, &total }, { links + 2, &total }, { NULL, NULL } };
	static const struct link *volatile first = links;
	static long *volatile into = &pair.right;

	if (!sigsetjmp(recovery, 1))
		sum(first, into);
	if (!sigsetjmp(recovery, 1))
		spoil(*into);
	check(into, (long *const *)&into);
	return 0;
}
