/* Puts a live stream, whose records are in order for each CPU only, in time order. */
#include "internal/tracefs/records.h"

struct queued {
	uint64_t time;
	size_t offset, size; /* in the queue's bytes; the offset breaks ties, in order of arrival */
};

struct ordering {
	struct lp_sink sink;
	struct lp_parser *parser;
	bool swap, is_sorted;
	LP_VECTOR(struct queued) queue;
	struct lp_text bytes, spare;
	uint64_t newest, newest_of_last_round;
};

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct ordering *ordering = (struct ordering *)sink;

	lp_parser_free(ordering->parser);
	ordering->parser = lp_parser_new(header);
	ordering->swap = header->swap;
	return lp_sink_begin(ordering->sink.next, header);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes bytes)
{
	struct ordering *ordering = (struct ordering *)sink;
	struct lp_cursor records = { .rest = bytes, .swap = ordering->swap };
	struct lp_record record;
	struct lp_origin origin;

	while (lp_record_next(&records, &record)) {
		uint64_t time = lp_parse_origin(ordering->parser, &record, &origin) ? origin.time : 0;

		ordering->is_sorted &= time >= ordering->newest;
		ordering->newest = LP_MAX(ordering->newest, time);
		LP_PUSH(&ordering->queue, { time, ordering->bytes.size, record.bytes.size });
		lp_text_bytes(&ordering->bytes, record.bytes.data, record.bytes.size);
	}
	return NULL;
}

static int by_time(const void *first, const void *second)
{
	const struct queued *a = first, *b = second;

	return LP_COMPARE(a->time, b->time) ?: LP_COMPARE(a->offset, b->offset);
}

/* Drops the first records of the queue, and moves the others to the front. */
static void keep_from(struct ordering *ordering, size_t first)
{
	struct lp_text kept = ordering->spare;

	kept.size = 0;
	for (size_t i = first; i < ordering->queue.count; i++) {
		struct queued record = ordering->queue.items[i];

		ordering->queue.items[i - first] = (struct queued){ record.time, kept.size, record.size };
		lp_text_bytes(&kept, ordering->bytes.data + record.offset, record.size);
	}
	ordering->queue.count -= first;
	ordering->spare = ordering->bytes;
	ordering->bytes = kept;
}

static struct lp_error *pass_on(struct ordering *ordering, uint64_t until)
{
	struct lp_error *err = NULL;
	size_t done = 0;

	if (!ordering->is_sorted)
		LP_SORT(&ordering->queue, by_time);
	ordering->is_sorted = true;
	for (; !err && done < ordering->queue.count && ordering->queue.items[done].time <= until; done++) {
		const struct queued *record = &ordering->queue.items[done];

		err = lp_sink_write(
			ordering->sink.next,
			(struct lp_bytes){ (uint8_t *)ordering->bytes.data + record->offset, record->size });
	}
	keep_from(ordering, err ? ordering->queue.count : done);
	return err;
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct ordering *ordering = (struct ordering *)sink;

	LP_TRY(pass_on(ordering, ordering->newest_of_last_round));
	ordering->newest_of_last_round = ordering->newest;
	return lp_sink_end_round(ordering->sink.next);
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct lp_error *err = pass_on((struct ordering *)sink, UINT64_MAX);

	return lp_error_first(err, lp_sink_end(sink->next));
}

static void release(struct lp_sink *sink)
{
	struct ordering *ordering = (struct ordering *)sink;

	lp_parser_free(ordering->parser);
	LP_RELEASE(&ordering->queue);
	lp_text_release(&ordering->bytes);
	lp_text_release(&ordering->spare);
}

struct lp_sink *lp_ordering_sink_new(struct lp_sink *next)
{
	struct ordering *ordering = LP_NEW(struct ordering);

	ordering->sink = (struct lp_sink){ begin, write_records, end_round, end, release, next };
	return &ordering->sink;
}
