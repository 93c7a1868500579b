/* Values that tracefs cannot fetch. Each visit prints what a probe there should see. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct node {
	struct node *next;
	int depth;
};

long table[8] = { 10, -11, 12, -13, 14, -15, 16, -17 };
const char *names[8] = { "zero", "one", "two", NULL, "four", "five", "six" };
struct node chain[12];
__thread int visits;

__attribute__((noinline)) int visit(int i, struct node *n)
{
	printf("%d %ld %s %d\n", gettid(), table[i], names[i] ? names[i] : "None", visits++);
	return i + (n != NULL);
}

static void *visit_all(void *unused)
{
#ifdef TOUCH
	for (int i = 0; i < 8; i++)
		for (const volatile char *letter = names[i]; letter && *letter; letter++)
			continue;
#endif
	for (int i = 0; i < 8; i++)
		visit(i, &chain[i % 2 ? 0 : 4]);
	return unused;
}

/* Leaves it across two pages that this process has not touched yet. */
static const char *untouched(const char *text, size_t size)
{
	int fd = memfd_create("text", 0);

	if (pwrite(fd, text, size, 4094) < 0)
		abort();
	return (char *)mmap(NULL, 8192, PROT_READ, MAP_PRIVATE, fd, 0) + 4094;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	setlinebuf(stdout);
	for (int i = 0; i < 12; i++)
		chain[i] = (struct node){ i < 11 ? &chain[i + 1] : NULL, i };
	names[7] = untouched("seven", 6);
	if (argc > 1 && getchar() == EOF)
		return 1;
	visit_all(NULL);
	pthread_create(&thread, NULL, visit_all, NULL);
	pthread_join(thread, NULL);
	if (fork() == 0)
		_exit(visit_all(NULL) != NULL);
	wait(NULL);
	return 0;
}
