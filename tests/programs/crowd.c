/* crowd COUNT: sixty-four threads in turn serve that many requests in all, through 4,096 different stacks. */
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 64, DEPTH = 12 };

struct request {
	enum { READ, WRITE, CLOSE } kind;
	long size;
};

static long each;

__attribute__((noipa)) long serve(struct request request, const char *side)
{
	return request.size + request.kind + side[0];
}

static long go_right(long path, int depth);

__attribute__((noipa)) static long go_left(long path, int depth)
{
	if (!depth)
		return serve((struct request){ path % 3, path }, "left") + 1;
	return (path >> depth & 1 ? go_left(path, depth - 1) : go_right(path, depth - 1)) ^ depth;
}

__attribute__((noipa)) static long go_right(long path, int depth)
{
	if (!depth)
		return serve((struct request){ path % 3, path }, "right") + 2;
	return (path >> depth & 1 ? go_left(path, depth - 1) : go_right(path, depth - 1)) ^ path;
}

static void *work(void *unused)
{
	for (long i = 0; i < each; i++)
		go_left(random() % (2 << DEPTH), DEPTH);
	return NULL;
}

int main(int argc, char **argv)
{
	each = argc > 1 ? atol(argv[1]) / THREADS : 0;
	for (int i = 0; i < THREADS; i++) {
		pthread_t thread;

		pthread_create(&thread, NULL, work, NULL);
		pthread_join(thread, NULL);
	}
	return 0;
}
