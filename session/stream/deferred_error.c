/* Holds back a sink's first failure to write. */
#include "sinks.h"

struct deferring {
	struct lp_sink sink;
	struct lp_error **failure;
	bool has_failed;
};

static struct lp_error *hold(struct deferring *it, struct lp_error *err)
{
	if (err) {
		it->has_failed = true;
		*it->failure = err;
	}
	return NULL;
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct deferring *it = (struct deferring *)sink;

	return it->has_failed ? NULL : hold(it, lp_sink_write(it->sink.next, records));
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct deferring *it = (struct deferring *)sink;

	return it->has_failed ? NULL : hold(it, lp_sink_end_round(it->sink.next));
}

struct lp_sink *lp_deferred_error_sink_new(struct lp_sink *next, struct lp_error **failure)
{
	struct deferring *it = LP_NEW(struct deferring);

	*it = (struct deferring){ { .write = write_records, .end_round = end_round, .next = next }, failure, false };
	return &it->sink;
}
