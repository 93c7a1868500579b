/* The recorder's way to apply conditions: a sink that drops the hits which fail them. */
#include "../payload/payload.h"

#include "internal/report/analysis.h"
#include "internal/report/calls.h"

struct sieve {
	struct lp_sink sink;
	struct lp_rejections *rejected;
	struct lp_payloads payloads;
	struct lp_calls *calls;
	struct lp_arena scratch;
};

static enum lp_hit_verdict judge(struct sieve *sieve, const struct lp_sample *sample)
{
	const struct lp_payload_layout *layout = &sieve->payloads.layouts[sample->origin.event];
	const struct lp_catalog_event *event = layout->catalog_event;

	if (!event || !event->probe->has_condition)
		return LP_HIT_PASSES;
	lp_arena_reset(&sieve->scratch);

	struct lp_raw_hit hit = lp_payload_raw_hit(layout, sample, &sieve->scratch);
	if (event->probe->needs_pairing)
		lp_calls_take_sample(sieve->calls, &sample->origin, &hit);
	return event->is_helper ? LP_HIT_PASSES : lp_raw_hit_verdict(&hit, &sieve->scratch);
}

static bool keeps(struct sieve *sieve, const struct lp_record *record)
{
	struct lp_sample sample;

	if (lp_parse_sample(sieve->payloads.parser, record, &sample)) {
		enum lp_hit_verdict verdict = judge(sieve, &sample);

		sieve->rejected[sample.origin.event].all += verdict != LP_HIT_PASSES;
		sieve->rejected[sample.origin.event].undecided += verdict == LP_HIT_UNDECIDED;
		return verdict == LP_HIT_PASSES;
	}
	lp_calls_take_record(sieve->calls, sieve->payloads.parser, record);
	return true;
}

static struct lp_error *sieve_write(struct lp_sink *sink, struct lp_bytes records)
{
	struct sieve *sieve = (struct sieve *)sink;
	struct lp_cursor cursor = { .rest = records };
	const uint8_t *unwritten = records.data;

	for (struct lp_record record; lp_record_next(&cursor, &record);) {
		if (keeps(sieve, &record))
			continue;
		LP_TRY(lp_sink_write(sink->next, lp_bytes_between(unwritten, record.bytes.data)));
		unwritten = record.bytes.data + record.bytes.size;
	}
	return lp_sink_write(sink->next, lp_bytes_between(unwritten, records.data + records.size));
}

/* The sieve, behind an ordering sink where a condition may need the values of an earlier hit on another CPU. */
struct condition_sink {
	struct lp_sink sink;
	struct sieve sieve;
	struct lp_sink *ordering;
};

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct condition_sink *it = (struct condition_sink *)sink;

	lp_payloads_update(&it->sieve.payloads, header, NULL);
	LP_EACH(probe, &it->sieve.payloads.catalog.probes)
		if ((*probe)->has_condition && (*probe)->needs_pairing && !it->ordering)
			sink->next = it->ordering = lp_ordering_sink_new(&it->sieve.sink);
	return lp_sink_begin(sink->next, header);
}

static void release(struct lp_sink *sink)
{
	struct condition_sink *it = (struct condition_sink *)sink;

	lp_sink_free(it->ordering);
	lp_calls_free(it->sieve.calls);
	lp_payloads_release(&it->sieve.payloads);
	lp_arena_release(&it->sieve.scratch);
}

struct lp_sink *lp_condition_sink_new(struct lp_sink *next, struct lp_rejections *rejected)
{
	struct condition_sink *it = LP_NEW(struct condition_sink);

	it->sink = (struct lp_sink){ begin, .release = release, .next = &it->sieve.sink };
	it->sieve.sink = (struct lp_sink){ .write = sieve_write, .next = next };
	it->sieve.rejected = rejected;
	it->sieve.calls = lp_calls_new(0);
	return &it->sink;
}
