/* Holds back a sink's first failure to write. */
#include "latch.h"

struct latch {
	struct lp_sink sink;
	struct lp_sink *next;
	struct lp_error **failure;
	bool has_failed;
};

static struct lp_error *hold(struct latch *latch, struct lp_error *err)
{
	if (err) {
		latch->has_failed = true;
		*latch->failure = err;
	}
	return NULL;
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct latch *latch = (struct latch *)sink;

	return latch->next->begin(latch->next, header);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct latch *latch = (struct latch *)sink;

	return latch->has_failed ? NULL : hold(latch, latch->next->write(latch->next, records));
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct latch *latch = (struct latch *)sink;

	return latch->has_failed ? NULL : hold(latch, latch->next->end_round(latch->next));
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct latch *latch = (struct latch *)sink;

	return latch->next->end(latch->next);
}

static void destroy(struct lp_sink *sink)
{
	free(sink);
}

struct lp_sink *lp_latching_sink_new(struct lp_sink *next, struct lp_error **failure)
{
	struct latch *latch = LP_NEW(struct latch);

	*latch = (struct latch){ { begin, write_records, end_round, end, destroy }, next, failure, false };
	return &latch->sink;
}
