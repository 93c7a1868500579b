/* Holds back a sink's first failure to write. */
#include "deferred_error.h"

struct deferring {
	struct lp_sink sink;
	struct lp_sink *next;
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

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct deferring *it = (struct deferring *)sink;

	return it->next->begin(it->next, header);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct deferring *it = (struct deferring *)sink;

	return it->has_failed ? NULL : hold(it, it->next->write(it->next, records));
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct deferring *it = (struct deferring *)sink;

	return it->has_failed ? NULL : hold(it, it->next->end_round(it->next));
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct deferring *it = (struct deferring *)sink;

	return it->next->end(it->next);
}

static void destroy(struct lp_sink *sink)
{
	free(sink);
}

struct lp_sink *lp_deferred_error_sink_new(struct lp_sink *next, struct lp_error **failure)
{
	struct deferring *it = LP_NEW(struct deferring);

	*it = (struct deferring){ { begin, write_records, end_round, end, destroy }, next, failure, false };
	return &it->sink;
}
