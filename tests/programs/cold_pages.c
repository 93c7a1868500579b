/* Values on pages that the process has never touched, so that a read has to wait for them. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

struct {
	char before[1 << 20];
	long number;
	char after[1 << 20];
} global = { .number = 41 };

long *table;

static void *untouched(const void *bytes, size_t size)
{
	int fd = memfd_create("cold", 0);

	if (write(fd, bytes, size) < 0)
		abort();
	return mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
}

__attribute__((noinline)) int look(const long *number, const char *text, const char *word, int i)
{
	return number && text && word && i;
}

int main(void)
{
	struct rlimit lockable;

	table = untouched((long[]){ 43, 44 }, 2 * sizeof(long));
	look(untouched(&(long){ 42 }, sizeof(long)), untouched("text", 5), untouched("word", 5), 1);
	getrlimit(RLIMIT_MEMLOCK, &lockable);
	printf("%lld\n", (long long)lockable.rlim_cur);
	return 0;
}
