/* A sink that hands its records to a thread, through a bounded buffer. */
#include "internal/session/session.h"

#include <pthread.h>

enum { MAX_WAITING = 16 << 20 }; /* and as much again in the hands of the thread */

struct queue {
	struct lp_sink sink;
	pthread_t thread;
	bool has_thread;

	pthread_mutex_t lock;
	pthread_cond_t changed;
	struct lp_text waiting; /* writes, each after its size as a u64; a size of 0 is the end of a round */
	bool is_closed, has_failed;
	struct lp_error *failure; /* until it has been returned */
};

static struct lp_error *pass_on(struct lp_sink *next, const struct lp_text *writes)
{
	struct lp_cursor cursor = { .rest = lp_text_view(writes) };

	while (cursor.rest.size) {
		uint64_t size = lp_read_u64(&cursor);

		LP_TRY(size ? lp_sink_write(next, lp_read_bytes(&cursor, size)) : lp_sink_end_round(next));
	}
	return NULL;
}

static void *work(void *argument)
{
	struct queue *queue = argument;
	LP_SCOPED(lp_text) taken = { 0 };

	pthread_mutex_lock(&queue->lock);
	while (!queue->has_failed && (queue->waiting.size || !queue->is_closed)) {
		if (!queue->waiting.size) {
			pthread_cond_wait(&queue->changed, &queue->lock);
			continue;
		}
		struct lp_text spare = { taken.data, 0, taken.capacity };

		taken = queue->waiting;
		queue->waiting = spare;
		pthread_cond_broadcast(&queue->changed);
		pthread_mutex_unlock(&queue->lock);
		struct lp_error *err = pass_on(queue->sink.next, &taken);

		pthread_mutex_lock(&queue->lock);
		queue->failure = err;
		queue->has_failed = err;
	}
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
	return NULL;
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct queue *queue = (struct queue *)sink;

	LP_TRY(lp_sink_begin(queue->sink.next, header));
	int failure = pthread_create(&queue->thread, NULL, work, queue);

	queue->has_thread = !failure;
	return failure ? lp_error_system(failure, "cannot start a thread") : NULL;
}

static struct lp_error *enqueue(struct lp_sink *sink, struct lp_bytes records)
{
	struct queue *queue = (struct queue *)sink;
	uint64_t size = records.size;

	pthread_mutex_lock(&queue->lock);
	while (queue->waiting.size >= MAX_WAITING && !queue->has_failed)
		pthread_cond_wait(&queue->changed, &queue->lock);
	lp_text_bytes(&queue->waiting, &size, sizeof(size));
	lp_text_bytes(&queue->waiting, records.data, records.size);
	struct lp_error *err = LP_TAKE(queue->failure);

	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
	return err;
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	return enqueue(sink, (struct lp_bytes){ 0 });
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct queue *queue = (struct queue *)sink;

	pthread_mutex_lock(&queue->lock);
	queue->is_closed = true;
	pthread_cond_broadcast(&queue->changed);
	pthread_mutex_unlock(&queue->lock);
	if (queue->has_thread)
		pthread_join(queue->thread, NULL);
	return lp_error_first(LP_TAKE(queue->failure), lp_sink_end(sink->next));
}

static void release(struct lp_sink *sink)
{
	lp_text_release(&((struct queue *)sink)->waiting);
}

struct lp_sink *lp_queue_sink_new(struct lp_sink *next)
{
	struct queue *queue = LP_NEW(struct queue);

	*queue = (struct queue){ .sink = { begin, enqueue, end_round, end, release, next },
				 .lock = PTHREAD_MUTEX_INITIALIZER,
				 .changed = PTHREAD_COND_INITIALIZER };
	return &queue->sink;
}
