/* Passes each call on to two sinks. */
#include "sinks.h"

struct tee {
	struct lp_sink sink, *second;
};

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	return lp_sink_begin(sink->next, header) ?: lp_sink_begin(((struct tee *)sink)->second, header);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	return lp_sink_write(sink->next, records) ?: lp_sink_write(((struct tee *)sink)->second, records);
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	return lp_sink_end_round(sink->next) ?: lp_sink_end_round(((struct tee *)sink)->second);
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct lp_error *err = lp_sink_end(sink->next);

	return lp_error_first(err, lp_sink_end(((struct tee *)sink)->second));
}

struct lp_sink *lp_tee_sink_new(struct lp_sink *next, struct lp_sink *second)
{
	struct tee *tee = LP_NEW(struct tee);

	*tee = (struct tee){ { begin, write_records, end_round, end, .next = next }, second };
	return &tee->sink;
}
