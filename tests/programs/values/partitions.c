/* Built twice, with and without OTHER, and linked with -flto: each file has its own `level`. */
struct tank {
	int fill;
	short leak;
};

extern int drift;
extern struct tank tank;
int adjust(int n);

#ifdef OTHER
int drift;
struct tank tank;
static long level;

__attribute__((noinline)) int adjust(int n)
{
	drift = -2 * n;
	tank = (struct tank){ 40 + n, -3 * n };
	return level -= 7 * n;
}
#else
enum { LIMIT = -9 };
static short level;

__attribute__((noinline)) int gauge(int n)
{
	return drift + tank.fill + tank.leak + level + LIMIT + n;
}

int main(int argc, char **argv)
{
	level -= 5 * argc;
	return gauge(adjust(argc)) == 1000;
}
#endif
