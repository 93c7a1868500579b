/* gcc threads the first call's test into the second, and then merges the paths again, marks and all. */
static volatile long sink;

__attribute__((noipa)) void use(long n)
{
	sink = n;
}

static inline int clamp(int value, int limit)
{
	if (value > limit)
		return limit;
	use(value);
	return value;
}

int main(int argc, char **argv)
{
	use(clamp(argc, 5));
	use(clamp(9 * argc, 5));
	use(0);
}
