/* Lines that gcc leaves no instruction for, just before a place that other paths come to as well. */
#include <setjmp.h>

#define LIKELY(condition) __builtin_expect(condition, 1)

static volatile long sink;

__attribute__((noipa)) void use(long n)
{
	sink = n;
}

__attribute__((noipa)) void after_store(int kind, long *slot, long value)
{
	if (LIKELY(kind % 3 == 0)) {
		*slot = value;
		value += 0; /* after a store */
	}
	use(value);
	use(value + *slot);
}

__attribute__((noipa)) void after_call(int kind, long value)
{
	if (LIKELY(kind % 4 == 0)) {
		use(value);
		value += 0; /* after a call */
	}
	use(value);
	use(value + 1);
}

__attribute__((noipa)) void after_branch(int kind, long value)
{
	if (LIKELY(kind % 2 == 0)) {
		sink = kind % 4 ? (use(kind), 1) : 2;
		value += 0; /* after a branch */
	}
	use(value);
	use(value + 1);
}

__attribute__((noipa)) void before_loop(long value)
{
	use(value);

	long start = value; /* before a loop */

	do
		use(value--);
	while (sink & 3);
	use(start);
}

/* A goto comes to this line rightly. */
__attribute__((noipa)) void after_label(int kind, long value)
{
	if (!LIKELY(kind % 2))
		goto out;
	use(value);
out:
	value += 0; /* after a label */
	use(value);
	use(value + 1);
}

/* And so does a case. */
__attribute__((noipa)) void after_case(int kind, long value)
{
	switch (LIKELY(kind % 2)) {
	case 1:
		use(value);
		/* fall through */
	default:
		value += 0; /* after a case */
	}
	use(value);
	use(value + 1);
}

/* gcc keeps nothing of the loop but its marks. */
__attribute__((noipa)) void in_rounds(int kind, long value)
{
	long last = 0;

	if (LIKELY(kind % 2))
		use(value);
	for (int i = 0; i < 3; i++)
		last = value; /* in rounds */
	use(last);
	use(value + 1);
}

static jmp_buf way_out;

__attribute__((noipa)) void may_leave(int kind)
{
	if (kind % 8 == 0)
		longjmp(way_out, 1);
}

__attribute__((noipa)) void after_leaving(int kind, long value)
{
	if (LIKELY(kind % 4 == 0)) {
		may_leave(kind);
		value += 0; /* after a call that may leave */
	}
	use(value);
	use(value + 1);
}

int main(void)
{
	for (volatile int i = 0; i < 12; i++)
		if (!setjmp(way_out))
			after_leaving(i, 700);
	for (int i = 0; i < 12; i++) {
		long slot = -1;

		after_store(i, &slot, 100 + i);
		after_call(i, 200 + i);
		after_branch(i, 300 + i);
		before_loop(400 + i);
		after_label(i, 500 + i);
		after_case(i, 600 + i);
		in_rounds(i, 800 + i);
	}
}
