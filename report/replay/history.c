/* What a sample needs from those before it: entry values, real return addresses, and counters' last readings. */
#include "history.h"

#include "worker.h"

enum { WATCHED_THREADS = 4096 };

struct lp_history {
	const struct lp_input *input;
	bool is_needed, has_losses;
	unsigned int gaps;
	struct lp_pairing *pairing;
	struct lp_returns *returns;
	struct lp_map readings; /* of uint64_t, by struct counter */
	struct lp_arena scratch;
	struct whereabouts {
		int32_t tid, cpu;
	} last_seen[WATCHED_THREADS];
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
	LP_EACH(event, &input->header->events)
		if (reads_counters(&event->attr))
			return true;
	return input->payloads->has_helpers;
}

struct lp_history *lp_history_new(const struct lp_input *input)
{
	struct lp_history *history = LP_NEW(struct lp_history);

	*history = (struct lp_history){ input, lp_history_is_needed(input), .pairing = lp_pairing_new(),
					.returns = lp_returns_new(), .readings = LP_MAP_OF(uint64_t) };
	for (size_t i = 0; i < input->header->events.count; i++)
		history->has_losses |= input->events[i].reported_losses || input->events[i].exact_losses;
	return history;
}

void lp_history_free(struct lp_history *history)
{
	if (!history)
		return;
	lp_pairing_free(history->pairing);
	lp_returns_free(history->returns);
	lp_map_release(&history->readings);
	lp_arena_release(&history->scratch);
	free(history);
}

static void forget_thread(struct lp_history *history, int32_t tid)
{
	lp_pairing_forget_thread(history->pairing, tid);
	lp_returns_forget_thread(history->returns, tid);
}

/*
 * Each CPU tells of a loss only with its own next record. A thread that has moved on may have left a lost entry behind,
 * and would be paired with an earlier call's.
 */
static void watch_for_moves(struct lp_history *history, const struct lp_origin *origin)
{
	struct whereabouts *last = &history->last_seen[(uint32_t)origin->tid % WATCHED_THREADS];

	if (history->has_losses && (last->tid != origin->tid || last->cpu != origin->cpu))
		forget_thread(history, origin->tid);
	*last = (struct whereabouts){ origin->tid, origin->cpu };
}

static void feed_side_band(struct lp_history *history, const struct lp_record *record)
{
	struct lp_change change;
	struct lp_loss loss;

	/* LOST_SAMPLES records sum up at the end, and say nothing of when. */
	if (lp_parse_loss(history->input->parser, record, &loss) && !loss.is_exact) {
		history->gaps++;
		history->has_losses = true;
		lp_pairing_note_loss(history->pairing, loss.gap_step);
		lp_returns_forget_all(history->returns);
	} else if (lp_parse_change(history->input->parser, record, &change) &&
		   (change.kind == LP_CHANGE_EXIT || change.is_exec)) {
		forget_thread(history, change.tid);
	}
}

static struct lp_bytes keep(struct lp_arena *arena, struct lp_bytes bytes)
{
	return (struct lp_bytes){ bytes.size ? lp_arena_copy(arena, bytes.data, bytes.size) : NULL, bytes.size };
}

static struct lp_bytes pair(struct lp_history *history, const struct lp_payload_layout *layout,
			    const struct lp_sample *sample)
{
	lp_arena_reset(&history->scratch);
	struct lp_raw_hit hit = lp_payload_raw_hit(layout, sample, &history->scratch);

	lp_pairing_feed(history->pairing, &hit);
	return hit.entry;
}

static void note_return_address(struct lp_history *history, const struct lp_sample *sample, uint64_t moment)
{
	const struct lp_input *input = history->input;
	struct lp_stack_dump dump = lp_sample_stack_dump(input, sample);

	if (!dump.arch)
		return;
	struct lp_unwinder_space space = lp_unwinder_space(
		lp_timeline_space(input->timeline, sample->origin.pid, PERF_RECORD_MISC_USER, moment));

	lp_returns_enter(history->returns, sample->origin.tid, &space.interface, &dump);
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

		if (!lp_parser_find_event(history->input->parser, counter.id, &delivery.member))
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
	const struct lp_payload_layout *layout = &input->payloads->layouts[sample->origin.event];
	const struct lp_catalog_event *known = layout->catalog_event;

	watch_for_moves(history, &sample->origin);
	if (known && known->is_helper) {
		pair(history, layout, sample);
		note_return_address(history, sample, moment);
		return;
	}
	if (known && known->probe->needs_pairing)
		delivery.entry = keep(&deliveries->arena, pair(history, layout, sample));
	if (sample->register_abi)
		delivery.pending_returns =
			keep(&deliveries->arena, lp_returns_pending(history->returns, sample->origin.tid));
	if (reads_counters(&input->header->events.items[sample->origin.event].attr))
		deliver_counters(history, sample, delivery, deliveries);
	else
		LP_PUSH(deliveries, delivery);
}

void lp_history_feed(struct lp_history *history, const struct lp_timed_record *timed, struct lp_deliveries *deliveries)
{
	struct lp_delivery delivery = { history->input, timed->record, .position = timed->position,
					.gaps = history->gaps };
	struct lp_sample sample;

	if (timed->record.type != PERF_RECORD_SAMPLE)
		feed_side_band(history, &timed->record);
	else if (!history->is_needed)
		LP_PUSH(deliveries, delivery);
	else if (lp_parse_sample(history->input->parser, &timed->record, &sample))
		feed_sample(history, &sample, delivery, timed->moment, deliveries);
}
