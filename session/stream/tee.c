/* Passes each call on to two sinks, and holds back the first failure to write. */
#include "sinks.h"

struct tee {
	struct lp_sink sink, *second;
	struct lp_error **failure;
	bool has_failed;
};

static struct lp_error *hold(struct tee *tee, struct lp_error *err)
{
	if (err) {
		tee->has_failed = true;
		*tee->failure = err;
	}
	return NULL;
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	return lp_sink_begin(sink->next, header) ?: lp_sink_begin(((struct tee *)sink)->second, header);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct tee *tee = (struct tee *)sink;

	return tee->has_failed ? NULL
			       : hold(tee, lp_sink_write(sink->next, records) ?: lp_sink_write(tee->second, records));
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct tee *tee = (struct tee *)sink;

	return tee->has_failed ? NULL : hold(tee, lp_sink_end_round(sink->next) ?: lp_sink_end_round(tee->second));
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct lp_error *err = lp_sink_end(sink->next);

	return lp_error_first(err, lp_sink_end(((struct tee *)sink)->second));
}

struct lp_sink *lp_tee_sink_new(struct lp_sink *next, struct lp_sink *second, struct lp_error **failure)
{
	struct tee *tee = LP_NEW(struct tee);

	*tee = (struct tee){ { begin, write_records, end_round, end, .next = next }, second, failure, false };
	return &tee->sink;
}
