// Instances whose code is the same, for a compiler or a linker to fold.
struct Span {
	int from, to;
};

struct Point {
	float x, y;
};

const void *volatile seen;
volatile long rounds;

template <typename T> __attribute__((noinline)) static void show(const T *value, long round)
{
	seen = value;
	rounds = round;
}

template <typename T> __attribute__((noinline)) static T doubled(T n)
{
	return n + n;
}

int main(int argc, char **)
{
	static Span span = { -1, 2 };
	static Point point = { 1.5, 2.5 };

	show(argc ? &span : nullptr, argc);
	show(argc ? &point : nullptr, argc + 1);
	rounds = doubled(-5 * argc) + doubled(2000000000U * argc);
}
