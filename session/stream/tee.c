/* Passes each call on to two sinks. */
#include "tee.h"

struct tee {
	struct lp_sink sink;
	struct lp_sink *first, *second;
};

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct tee *tee = (struct tee *)sink;

	return tee->first->begin(tee->first, header) ?: tee->second->begin(tee->second, header);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct tee *tee = (struct tee *)sink;

	return tee->first->write(tee->first, records) ?: tee->second->write(tee->second, records);
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct tee *tee = (struct tee *)sink;

	return tee->first->end_round(tee->first) ?: tee->second->end_round(tee->second);
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct tee *tee = (struct tee *)sink;
	LP_SCOPED(lp_error) *first = tee->first->end(tee->first);
	LP_SCOPED(lp_error) *second = tee->second->end(tee->second);

	return first ? LP_TAKE(first) : LP_TAKE(second);
}

static void destroy(struct lp_sink *sink)
{
	lp_sink_free(((struct tee *)sink)->first);
	free(sink);
}

struct lp_sink *lp_tee_sink_new(struct lp_sink *first, struct lp_sink *second)
{
	struct tee *tee = LP_NEW(struct tee);

	*tee = (struct tee){ { begin, write_records, end_round, end, destroy }, first, second };
	return &tee->sink;
}
