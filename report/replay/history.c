/* What a sample needs from those before it: entry values, real return addresses, and counters' last readings. */
#include "history.h"

#include "worker.h"

#include "internal/report/calls.h"

struct lp_history {
	const struct lp_input *input;
	bool is_needed;
	struct lp_calls *calls;
	struct lp_map readings; /* of uint64_t, by struct counter */
	struct lp_arena scratch;
};

/* An inherited counter has one id, but a count for each thread. */
struct counter {
	uint64_t id;
	int64_t tid;
};

static bool reads_counters(const struct perf_event_attr *attr)
{
	return attr->sample_type & PERF_SAMPLE_READ && attr->read_format & PERF_FORMAT_ID;
}

bool lp_history_is_needed(const struct lp_input *input)
{
	return input->payloads.has_helpers || LP_ANY(event, &input->header->events, reads_counters(&event->attr));
}

struct lp_history *lp_history_new(const struct lp_input *input, const struct lp_visitor *visitor)
{
	struct lp_history *history = LP_NEW(struct lp_history);
	struct lp_loss loss;

	*history = (struct lp_history){ input, visitor->needs_time_order || lp_history_is_needed(input),
					lp_calls_new(input->index), .readings = LP_MAP_OF(uint64_t) };
	for (size_t i = 0; input->capture && i < input->capture->side_band.count; i++)
		if (lp_parse_loss(input->payloads.parser, &input->capture->side_band.items[i].record, &loss))
			lp_calls_expect_loss(history->calls, &loss);
	return history;
}

void lp_history_free(struct lp_history *history)
{
	if (!history)
		return;
	lp_calls_free(history->calls);
	lp_map_release(&history->readings);
	lp_arena_release(&history->scratch);
	free(history);
}

static struct lp_bytes keep(struct lp_arena *arena, struct lp_bytes bytes)
{
	return (struct lp_bytes){ bytes.size ? lp_arena_copy(arena, bytes.data, bytes.size) : NULL, bytes.size };
}

static void note_return_address(struct lp_history *history, const struct lp_sample *sample, uint64_t moment)
{
	const struct lp_input *input = history->input;
	struct lp_stack_dump dump = lp_sample_stack_dump(input, sample);

	if (!dump.arch)
		return;
	struct lp_space space = lp_timeline_space(input->timeline, sample->origin.pid, PERF_RECORD_MISC_USER, moment);

	lp_returns_enter(lp_calls_pending_returns(history->calls), &space, &dump);
}

static void deliver_counters(struct lp_history *history, const struct lp_sample *sample, struct lp_delivery delivery,
			     struct lp_deliveries *deliveries)
{
	const struct perf_event_attr *attr = &history->input->header->events.items[sample->origin.event].attr;
	size_t times = __builtin_popcountll(attr->read_format &
					    (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
	bool is_group = attr->read_format & PERF_FORMAT_GROUP;

	/* A group has its size and the times, then each value with its id; a lone counter has the times in between. */
	size_t id_after = is_group ? 1 : 1 + times, stride = id_after + (attr->read_format & PERF_FORMAT_LOST ? 2 : 1);

	for (size_t at = is_group ? 1 + times : 0; at + stride <= sample->counters.count; at += stride) {
		struct counter counter = { lp_word(sample->counters, at + id_after),
					   attr->inherit ? sample->origin.tid : 0 };

		if (!lp_parser_find_event(history->input->payloads.parser, counter.id, &delivery.member))
			continue;
		uint64_t *last = lp_map_insert(&history->readings, &counter, sizeof(counter), NULL);

		delivery.member_period = lp_word(sample->counters, at) - *last;
		*last += delivery.member_period;
		if (delivery.member_period)
			LP_PUSH(deliveries, delivery);
	}
}

static void feed_sample(struct lp_history *history, const struct lp_sample *sample, struct lp_delivery delivery,
			uint64_t moment, struct lp_deliveries *deliveries)
{
	const struct lp_input *input = history->input;
	const struct lp_payload_layout *layout = &input->payloads.layouts[sample->origin.event];
	struct lp_raw_hit hit = { 0 };

	lp_arena_reset(&history->scratch);
	if (layout->catalog_event)
		hit = lp_payload_raw_hit(layout, sample, &history->scratch);
	delivery.call = lp_calls_take_sample(history->calls, &sample->origin, hit.event ? &hit : NULL);
	if (hit.event && hit.event->is_helper) {
		note_return_address(history, sample, moment);
		return;
	}
	delivery.entry = keep(&deliveries->arena, hit.entry);
	if (sample->register_abi)
		delivery.pending_returns =
			keep(&deliveries->arena, lp_returns_pending(lp_calls_pending_returns(history->calls)));
	if (reads_counters(&input->header->events.items[sample->origin.event].attr))
		deliver_counters(history, sample, delivery, deliveries);
	else
		LP_PUSH(deliveries, delivery);
}

void lp_history_feed(struct lp_history *history, const struct lp_timed_record *timed, struct lp_deliveries *deliveries)
{
	struct lp_delivery delivery = { history->input, timed->record, .position = timed->position };
	struct lp_sample sample;

	if (timed->record.type != PERF_RECORD_SAMPLE)
		lp_calls_take_record(history->calls, history->input->payloads.parser, &timed->record);
	else if (!history->is_needed)
		LP_PUSH(deliveries, delivery);
	else if (lp_parse_sample(history->input->payloads.parser, &timed->record, &sample))
		feed_sample(history, &sample, delivery, timed->moment, deliveries);
}
