/* Prints what each expression is worth at the probe, as the compiler has it. */
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LIMIT 1 + 2
#define LARGER(a, b) ((a) > (b) ? (a) : (b))
#define COST_OF(job) (((struct job *)(job))->cost)
#define STAGE "early"

struct job {
	long cost;
	int id;
	unsigned urgent : 1;
	char owner[8];
};

struct sample {
	double real;
	short marks[4];
	const uint8_t *bytes;
	const char *text;
};

#define SHOW(expression) printf("%s\t%.17g\n", #expression, (double)(expression))

__attribute__((noinline)) void look(void *job, struct sample *s, int n, unsigned mode)
{
	__asm__ volatile("" : : "r"(job), "r"(s), "r"(n), "r"(mode) : "memory");
}

#undef STAGE
#define STAGE "late"

__attribute__((noinline)) int attempt(int which)
{
	return (which ? open("/nonexistent/file", O_RDONLY) : close(-1)) < 0;
}

int main(int argc, char **argv)
{
	struct job first = { 500, 7, 1, "ines" };
	struct sample sample = { -2.75, { 4, -8, 15, 16 }, (const uint8_t *)"GET /", "shelf/9" }, *s = &sample;
	void *job = &first;
	int n = -300 * argc;
	unsigned mode = S_IFDIR | argc;

	look(job, s, n, mode);
	SHOW(((struct job *)job)->id * 2 + n);
	SHOW(*(long *)job - 1);
	SHOW((unsigned char)n);
	SHOW((int8_t)-n);
	SHOW((unsigned)n / 7);
	SHOW((size_t)n >> 60);
	SHOW((int)s->real);
	SHOW((float)n / 7);
	SHOW((_Bool)s->real);
	SHOW(n < 0 ? s->real : n);
	SHOW(n > 0 ? 1 : mode ? s->marks[1] : 3u);
	SHOW(sizeof(struct job) + sizeof(s->marks) + sizeof(*s) + sizeof(uint16_t));
	SHOW(((char *)job + 8)[0]);
	SHOW(n * LIMIT);
	SHOW(LARGER(LARGER(n, 4), s->marks[2]));
	SHOW(COST_OF(job) - ENOENT);
	SHOW(S_ISDIR(mode) && (mode & S_IFMT) != 0);
	return attempt(0) + attempt(1) != 2;
}
