/* Unlocks around each call of the next sink. */
#include "sinks.h"

struct unlocking {
	struct lp_sink sink;
	pthread_mutex_t *lock;
};

static struct lp_sink *unlock(struct lp_sink *sink)
{
	pthread_mutex_unlock(((struct unlocking *)sink)->lock);
	return sink->next;
}

static struct lp_error *relock(struct lp_sink *sink, struct lp_error *err)
{
	pthread_mutex_lock(((struct unlocking *)sink)->lock);
	return err;
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	return relock(sink, lp_sink_begin(unlock(sink), header));
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	return relock(sink, lp_sink_write(unlock(sink), records));
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	return relock(sink, lp_sink_end_round(unlock(sink)));
}

static struct lp_error *end(struct lp_sink *sink)
{
	return relock(sink, lp_sink_end(unlock(sink)));
}

struct lp_sink *lp_unlocking_sink_new(struct lp_sink *next, pthread_mutex_t *lock)
{
	struct unlocking *it = LP_NEW(struct unlocking);

	*it = (struct unlocking){ { begin, write_records, end_round, end, .next = next }, lock };
	return &it->sink;
}
