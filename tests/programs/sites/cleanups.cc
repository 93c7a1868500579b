// Landing pads that share their code: the unwinder enters some of them where jumps from the others do too.
#include <cstdio>

volatile long *volatile sink = new long;

struct Noted {
	long number;
	~Noted()
	{
		*sink += number;
		*sink ^= 5;
	}
};

__attribute__((noinline, weak)) void may_throw(int round, int place)
{
	if (round % 5 == place)
		throw place;
}

__attribute__((noinline)) void work(int round)
{
	Noted outer{ round };

	may_throw(round, 0);
	for (int place = 1; place < 3; place++) {
		Noted inner{ place };

		may_throw(round, place);
	}
	if (round & 1)
		may_throw(round, 3);
}

__attribute__((noinline)) void work_plainly(int round)
{
	Noted only{ round };

	may_throw(round, 1);
	{
		volatile int place = 2; // the end of its life is a cleanup without code, and gets a pad of its own

		may_throw(round, place);
	}
}

int main()
{
	for (int round = 0; round < 20; round++) {
		try {
			(round & 1 ? work : work_plainly)(round);
			may_throw(round, 4);
		} catch (int place) {
			*sink += place;
		}
	}
}
