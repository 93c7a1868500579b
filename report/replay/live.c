/* The analysis of a stream as it comes: one pass, in time order, that forgets its past. */
#include "history.h"
#include "worker.h"

struct live {
	struct lp_sink sink; /* behind an ordering sink */
	struct lp_analysis *analysis;
	struct lp_visitor *visitor;
	struct lp_input *input;
	struct lp_history *history;
	struct lp_deliveries deliveries;
	uint64_t now;
	bool has_failed;
};

static struct lp_error *note_failure(struct live *live, struct lp_error *err)
{
	live->has_failed |= err != NULL;
	return err;
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct live *live = (struct live *)sink;

	live->input = lp_input_for(live->analysis, header);
	if (live->history)
		return NULL;
	live->history = lp_history_new(live->input, live->visitor);
	return note_failure(live, live->visitor->begin ? live->visitor->begin(live->visitor, live->analysis) : NULL);
}

static struct lp_error *take_record(struct live *live, const struct lp_record *record)
{
	struct lp_input *input = live->input;
	struct lp_origin origin;

	if (!lp_parse_origin(input->payloads.parser, record, &origin))
		return NULL;
	live->now = LP_MAX(live->now, origin.time);
	if (record->type != PERF_RECORD_SAMPLE)
		lp_input_apply(input, record, origin.time);
	else if (input->events[origin.event].event)
		input->events[origin.event].event->samples++;
	if (record->type == PERF_RECORD_LOST || record->type == PERF_RECORD_LOST_SAMPLES)
		lp_inputs_count_losses(live->analysis);

	live->deliveries.count = 0;
	lp_arena_reset(&live->deliveries.arena);
	lp_history_feed(live->history, &(struct lp_timed_record){ .moment = origin.time, .record = *record },
			&live->deliveries);
	LP_EACH(delivery, &live->deliveries)
		LP_TRY(lp_worker_deliver(live->analysis->workers.items[0], delivery, live->visitor));
	return NULL;
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes bytes)
{
	struct live *live = (struct live *)sink;
	struct lp_cursor records = { .rest = bytes, .swap = live->input->header->swap };
	struct lp_record record;

	while (!live->has_failed && lp_record_next(&records, &record))
		LP_TRY(note_failure(live, take_record(live, &record)));
	return NULL;
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct live *live = (struct live *)sink;

	lp_timeline_prune(live->input->timeline, live->now);
	return note_failure(live, live->visitor->commit ? live->visitor->commit(live->visitor, 0) : NULL);
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct live *live = (struct live *)sink;

	if (!live->input || live->has_failed)
		return NULL;
	LP_TRY(end_round(sink));
	return live->visitor->end ? live->visitor->end(live->visitor) : NULL;
}

static void release(struct lp_sink *sink)
{
	struct live *live = (struct live *)sink;

	lp_history_free(live->history);
	LP_RELEASE(&live->deliveries);
	lp_arena_release(&live->deliveries.arena);
}

struct lp_error *lp_analysis_live(const struct lp_analysis_options *options, struct lp_visitor *visitor,
				  struct lp_analysis **ret, struct lp_sink **sink)
{
	if (options->filter.time && strchr(options->filter.time, '%'))
		return lp_error_new(LP_USAGE, "--time takes percentages of a finished capture only");
	LP_TRY(lp_analysis_new(options, 1, ret));
	struct live *live = LP_NEW(struct live);

	*live = (struct live){ { begin, write_records, end_round, end, release, NULL },
			       .analysis = *ret,
			       .visitor = visitor };
	*sink = lp_ordering_sink_new(&live->sink);
	(*ret)->live_sinks[0] = *sink;
	(*ret)->live_sinks[1] = &live->sink;
	return NULL;
}
