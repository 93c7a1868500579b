/* Unlocks around each call of the next sink. */
#include "unlocking.h"

struct unlocking {
	struct lp_sink sink;
	struct lp_sink *next;
	pthread_mutex_t *lock;
};

static struct lp_sink *unlock(struct lp_sink *sink)
{
	pthread_mutex_unlock(((struct unlocking *)sink)->lock);
	return ((struct unlocking *)sink)->next;
}

static struct lp_error *relock(struct lp_sink *sink, struct lp_error *err)
{
	pthread_mutex_lock(((struct unlocking *)sink)->lock);
	return err;
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct lp_sink *next = unlock(sink);

	return relock(sink, next->begin(next, header));
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct lp_sink *next = unlock(sink);

	return relock(sink, next->write(next, records));
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct lp_sink *next = unlock(sink);

	return relock(sink, next->end_round(next));
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct lp_sink *next = unlock(sink);

	return relock(sink, next->end(next));
}

static void destroy(struct lp_sink *sink)
{
	free(sink);
}

struct lp_sink *lp_unlocking_sink_new(struct lp_sink *next, pthread_mutex_t *lock)
{
	struct unlocking *it = LP_NEW(struct unlocking);

	*it = (struct unlocking){ { begin, write_records, end_round, end, destroy }, next, lock };
	return &it->sink;
}
