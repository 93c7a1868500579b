/* A box that one thread fills and another empties as soon as its flag is set. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { ROUNDS = 50 };

struct box {
	long value;
	atomic_int is_full;
} shared;

__attribute__((noinline, weak)) void note(void)
{
}

__attribute__((noinline)) void fill(struct box *box, long value)
{
	box->value = value;
	atomic_store_explicit(&box->is_full, 1, memory_order_release); /* hands it over */
	note();
	__asm__ volatile("");
}

static void *empty(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		while (!atomic_load(&shared.is_full))
			sched_yield();
		shared.value = -1;
		atomic_store(&shared.is_full, 0);
	}
	return NULL;
}

int main(void)
{
	pthread_t other;

	pthread_create(&other, NULL, empty, NULL);
	for (int i = 0; i < ROUNDS; i++) {
		fill(&shared, i);
		while (atomic_load(&shared.is_full))
			sched_yield();
	}
	return pthread_join(other, NULL);
}
