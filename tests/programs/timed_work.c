/* Calls whose values and least durations are known, for hist, latency and the exports. */
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define KEPT __attribute__((noinline, used))

enum colour { RED, GREEN, BLUE };

static volatile long sink;
static jmp_buf escape;

static KEPT void pause_ms(long milliseconds)
{
	nanosleep(&(struct timespec){ .tv_nsec = milliseconds * 1000000 }, NULL);
}

KEPT void take(long size, enum colour colour, const char *label)
{
	sink += size + colour + (label != NULL);
}

static KEPT void small_sizes(void)
{
	for (long size = 1; size <= 90; size++)
		take(size, size % 3, size % 2 ? "odd" : "=1+1,\"even\"\n");
	sink++;
}

static KEPT void *large_sizes(void *unused)
{
	for (long size = 1000; size <= 10000; size += 1000)
		take(size, RED, NULL);
	return unused;
}

KEPT void work(int id, long milliseconds)
{
	sink += id; /* before the pause */
	pause_ms(milliseconds);
	sink += id; /* after the pause */
}

/* Each level lasts a millisecond longer than the one within it. The innermost may jump out to level 2. */
KEPT void nest(int level, int jumps)
{
	if (level == 0 && jumps)
		longjmp(escape, 1);
	if (level > 0 && (level != 2 || !setjmp(escape)))
		nest(level - 1, jumps);
	pause_ms(1);
	sink++;
}

KEPT void submit(long ticket)
{
	sink += ticket;
}

KEPT void complete(long ticket)
{
	sink -= ticket;
}

static void *complete_in_reverse(void *unused)
{
	for (long ticket = 4; ticket >= 1; ticket--) {
		pause_ms(2);
		complete(ticket);
	}
	return unused;
}

static void run_thread(void *(*body)(void *))
{
	pthread_t thread;

	pthread_create(&thread, NULL, body, NULL);
	pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
	if (strcmp(argv[1], "sizes") == 0) {
		small_sizes();
		run_thread(large_sizes);
	} else if (strcmp(argv[1], "work") == 0) {
		for (int id = 0; id < 10; id++)
			work(id, id == 7 ? 300 : 2);
	} else if (strcmp(argv[1], "nest") == 0) {
		nest(atoi(argv[2]), argc > 3);
	} else {
		for (long ticket = 1; ticket <= 5; ticket++)
			submit(ticket);
		run_thread(complete_in_reverse);
	}
	return 0;
}
