/* Code for which an optimiser writes each kind of DWARF location. */
#include <setjmp.h>
#include <stdio.h>

#include "opaque.h"

struct pair {
	long left, right;
};

static jmp_buf escape;

OPAQUE void note(long value)
{
	KEEP(value, 0, 0, 0);
}

OPAQUE long computed(long position)
{
	long next = position + 5;
	long scaled = position * 3 - 1;
	int half = (int)position / 2;
	long larger = position > 150 ? position : 150;

	note(position);
	note(position); /* all computed */
	return position;
}

OPAQUE int stepped(int seed)
{
	int step = 1;

	step = 2;	 /* step is 1 */
	step = seed + 3; /* step is 2 */
	note(seed);	 /* step follows seed */
	return seed;
}

OPAQUE long split(long seed)
{
	struct pair pair = { seed, 17 };

	note(pair.left);
	note(pair.left); /* in pieces */
	return pair.left + pair.right;
}

static inline __attribute__((always_inline)) long through(const long *pointer)
{
	note(*pointer); /* implicit */
	return *pointer + 1;
}

OPAQUE long implicit(long seed)
{
	long local = seed;

	return through(&local);
}

OPAQUE int descend(int depth, int tag)
{
	note(tag);
	if (depth == 1 && tag > 100)
		longjmp(escape, 1);
	if (depth)
		descend(depth - 1, tag + 1);
	note(depth); /* tag is gone */
	return depth;
}

OPAQUE int consume(int count, const char *word)
{
	int sum = 0;

	while (count > 0) {
		note(count);
		sum += count-- + *word++;
	}
	return sum;
}

OPAQUE long aligned(long seed, int size)
{
	_Alignas(64) long slots[2] = { seed, seed + 1 };
	char *scratch = __builtin_alloca(size);

	KEEP(slots, scratch, 0, 0);
	note(seed); /* realigned */
	return slots[1];
}

OPAQUE long shadowed(long value)
{
	note(value);
	{
		note(1); /* outer value */
		volatile long value = 99;

		note(value); /* inner value */
	}
	return value;
}

OPAQUE long brief(long seed)
{
	long early = stepped(seed);

	note(early); /* early is live */
	note(2);
	note(3); /* early is dead */
	return 0;
}

static inline __attribute__((always_inline)) void report(long amount)
{
	note(amount); /* in each copy */
}

OPAQUE void copies(long seed)
{
	report(7);
	note(0);
	report(seed);
	report(seed + 1);
}

OPAQUE void forget(struct pair *pair, const char *word)
{
	pair->left++;
	note(*word);
	note(0); /* pointers are gone */
	note(1);
}

static __attribute__((noinline)) void cloned(long used, long unused)
{
	note(used); /* in the clone */
	note(used);
}

static __attribute__((noinline)) long unheeded(long seed)
{
	note(seed);
	note(seed);
	KEEP(0, 0, 0, 0);
	return seed * 77;
}

OPAQUE long call_forgetful(struct pair *far, long seed)
{
	struct pair near = { 1, 2 };

	forget(&near, "near");
	forget(far, "far");
	unheeded(seed);
	cloned(seed, 61);
	cloned(seed + 1, seed);
	return far->left + seed;
}

int main(void)
{
	call_forgetful(&(struct pair){ 10, 20 }, 62);
	computed(100);
	computed(-201);
	computed(200);
	stepped(10);
	split(4);
	implicit(33);
	if (!setjmp(escape))
		descend(3, 500);
	descend(2, 40);
	consume(3, "abc");
	aligned(70, 100);
	shadowed(5);
	brief(20);
	copies(50);
	return 0;
}
