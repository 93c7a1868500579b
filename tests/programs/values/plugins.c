/* With START, a library that has a thread-local. Without, a program that loads the libraries that it is given. */
#ifdef START
__thread int tally = START;

int step(int n)
{
	return tally += n;
}
#else
#include <dlfcn.h>

static void *use(const char *path)
{
	void *library = dlopen(path, RTLD_NOW);
	int (*step)(int) = (int (*)(int))dlsym(library, "step");

	step(1);
	step(2);
	return library;
}

/* The second gets the first's module number. The third is never used, which leaves the thread's vector behind. */
int main(int argc, char **argv)
{
	dlclose(use(argv[1]));
	use(argv[2]);
	dlopen(argv[3], RTLD_NOW);
	use(argv[2]);
}
#endif
