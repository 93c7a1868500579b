/* Independent jobs, spread over the cores. */
#include "parallel.h"

#include "internal/base/system.h"

#include <stdatomic.h>

enum { MAX_THREADS = 8, JOBS_WORTH_A_THREAD = 8 };

struct work_queue {
	atomic_size_t next;
	size_t count;
	void (*job)(void *context, size_t number);
	void *context;
};

static void *work(void *argument)
{
	struct work_queue *queue = argument;

	for (size_t number; (number = atomic_fetch_add(&queue->next, 1)) < queue->count;)
		queue->job(queue->context, number);
	return NULL;
}

void lp_run_jobs(size_t count, void (*job)(void *context, size_t number), void *context)
{
	struct work_queue queue = { .count = count, .job = job, .context = context };
	pthread_t helpers[MAX_THREADS];
	size_t wanted = LP_MIN(count / JOBS_WORTH_A_THREAD, (size_t)MAX_THREADS), started = 0;

	if (wanted > 1)
		wanted = LP_MIN(wanted, (size_t)lp_usable_cpu_count());
	while (started + 1 < wanted && lp_start_worker(&helpers[started], work, &queue))
		started++;
	work(&queue);
	while (started)
		pthread_join(helpers[--started], NULL);
}
