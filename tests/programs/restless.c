/* restless SECONDS [PAUSE_MICROSECONDS]: a server's life, with ever new stacks, threads, children, names and maps. */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { PAGE = 4096, PLACES = 256, DEPTH = 24, CALLS_A_ROUND = 50 };

static long calls;

__attribute__((noipa)) long serve(long request, const char *name)
{
	calls++;
	return request + name[0];
}

static long go_right(long path, int depth);

/* The bits of the path choose the callers, so nearly every stack is new. */
__attribute__((noipa)) static long go_left(long path, int depth)
{
	if (!depth)
		return serve(path, "left") + 1;
	return (path >> depth & 1 ? go_left(path, depth - 1) : go_right(path, depth - 1)) ^ depth;
}

__attribute__((noipa)) static long go_right(long path, int depth)
{
	if (!depth)
		return serve(path, "right") + 2;
	return (path >> depth & 1 ? go_left(path, depth - 1) : go_right(path, depth - 1)) ^ path;
}

static void *serve_in_thread(void *unused)
{
	char name[16];

	snprintf(name, sizeof(name), "w%ld", calls);
	prctl(PR_SET_NAME, name);
	go_left(random(), DEPTH);
	return NULL;
}

static void serve_in_child(char *program)
{
	pid_t child = fork();

	if (!child) {
		execl(program, program, "0", NULL);
		_exit(1);
	}
	waitpid(child, NULL, 0);
	calls++;
}

/* As a plug-in loader does. */
static void map_and_unmap(int file)
{
	void *place = (char *)0x100000000000 + random() % PLACES * PAGE;

	munmap(mmap(place, PAGE, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0), PAGE);
}

int main(int argc, char **argv)
{
	long seconds = atol(argv[1]), pause = argc > 2 ? atol(argv[2]) : 100000;
	int file = open(argv[0], O_RDONLY | O_CLOEXEC);

	if (!seconds)
		return !go_left(getpid(), DEPTH);
	for (time_t end = time(NULL) + seconds; time(NULL) < end; usleep(pause)) {
		pthread_t thread;

		for (int i = 0; i < CALLS_A_ROUND; i++)
			go_left(random(), DEPTH);
		pthread_create(&thread, NULL, serve_in_thread, NULL);
		pthread_join(thread, NULL);
		serve_in_child(argv[0]);
		map_and_unmap(file);
	}
	fprintf(stderr, "%ld calls\n", calls);
	return 0;
}
