/* Parameters that DWARF describes late, early or only briefly, and blocks that LTO rearranges. */
#include "opaque.h"

struct pair {
	long left, right;
};

struct large {
	long words[5];
};

static volatile long sink;

__attribute__((noinline)) void use(long n)
{
	sink = n;
}

OPAQUE unsigned __int128 moved(unsigned __int128 wide)
{
	use(wide);
	return wide + 1;
}

OPAQUE void brief(struct pair pair, struct large large)
{
	use(pair.left + pair.right + large.words[2]);
	use(1);
}

OPAQUE void squares(int count)
{
	for (int i = 0; i < count; i++) {
		int square = i * i;

		use(square); /* in two blocks */
	}
}

int main(int argc, char **argv)
{
	squares(argc + 2);
	use(moved(argc * 5));
	brief((struct pair){ argc, -argc }, (struct large){ { 1, 2, 3 * argc } });
}
