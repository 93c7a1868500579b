/* The recorder's way to apply conditions: a sink that drops the hits which fail them. */
#include "../payload/payload.h"

#include "internal/report/analysis.h"
#include "internal/report/calls.h"

struct sieve {
	struct lp_sink sink;
	struct lp_sink *next;
	struct lp_rejections *rejected;
	struct lp_parser *parser;
	struct lp_payloads *payloads;
	struct lp_calls *calls;
	struct lp_arena scratch;
};

static enum lp_hit_verdict judge(struct sieve *sieve, const struct lp_sample *sample)
{
	const struct lp_payload_layout *layout = &sieve->payloads->layouts[sample->origin.event];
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

	if (lp_parse_sample(sieve->parser, record, &sample)) {
		enum lp_hit_verdict verdict = judge(sieve, &sample);

		sieve->rejected[sample.origin.event].all += verdict != LP_HIT_PASSES;
		sieve->rejected[sample.origin.event].undecided += verdict == LP_HIT_UNDECIDED;
		return verdict == LP_HIT_PASSES;
	}
	lp_calls_take_record(sieve->calls, sieve->parser, record);
	return true;
}

static struct lp_error *pass_on(struct sieve *sieve, const uint8_t *from, const uint8_t *to)
{
	return from < to ? sieve->next->write(sieve->next, (struct lp_bytes){ from, to - from }) : NULL;
}

static struct lp_error *sieve_write(struct lp_sink *sink, struct lp_bytes records)
{
	struct sieve *sieve = (struct sieve *)sink;
	struct lp_cursor cursor = { .rest = records };
	const uint8_t *unwritten = records.data;

	for (struct lp_record record; lp_record_next(&cursor, &record);) {
		if (keeps(sieve, &record))
			continue;
		LP_TRY(pass_on(sieve, unwritten, record.bytes.data));
		unwritten = record.bytes.data + record.bytes.size;
	}
	return pass_on(sieve, unwritten, records.data + records.size);
}

static struct lp_error *sieve_end_round(struct lp_sink *sink)
{
	struct lp_sink *next = ((struct sieve *)sink)->next;

	return next->end_round(next);
}

static struct lp_error *sieve_end(struct lp_sink *sink)
{
	struct lp_sink *next = ((struct sieve *)sink)->next;

	return next->end(next);
}

static struct lp_error *sieve_begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct lp_sink *next = ((struct sieve *)sink)->next;

	return next->begin(next, header);
}

/* The sieve, behind an ordering sink where a condition may need the values of an earlier hit on another CPU. */
struct condition_sink {
	struct lp_sink sink;
	struct sieve sieve;
	struct lp_sink *ordering;
};

static struct lp_sink *first_of(struct lp_sink *sink)
{
	struct condition_sink *it = (struct condition_sink *)sink;

	return it->ordering ?: &it->sieve.sink;
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct condition_sink *it = (struct condition_sink *)sink;

	if (!it->sieve.parser) {
		it->sieve.parser = lp_parser_new(header);
		it->sieve.payloads = lp_payloads_new(header, NULL);
	} else {
		lp_parser_update(it->sieve.parser);
		lp_payloads_update(it->sieve.payloads, header, NULL);
	}
	LP_EACH(probe, &it->sieve.payloads->catalog.probes)
		if ((*probe)->has_condition && (*probe)->needs_pairing && !it->ordering)
			it->ordering = lp_ordering_sink_new(&it->sieve.sink);
	return first_of(sink)->begin(first_of(sink), header);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	return first_of(sink)->write(first_of(sink), records);
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	return first_of(sink)->end_round(first_of(sink));
}

static struct lp_error *end(struct lp_sink *sink)
{
	return first_of(sink)->end(first_of(sink));
}

static void destroy(struct lp_sink *sink)
{
	struct condition_sink *it = (struct condition_sink *)sink;

	lp_sink_free(it->ordering);
	lp_calls_free(it->sieve.calls);
	lp_payloads_free(it->sieve.payloads);
	lp_parser_free(it->sieve.parser);
	lp_arena_release(&it->sieve.scratch);
	free(it);
}

struct lp_sink *lp_condition_sink_new(struct lp_sink *next, struct lp_rejections *rejected)
{
	struct condition_sink *it = LP_NEW(struct condition_sink);

	it->sink = (struct lp_sink){ begin, write_records, end_round, end, destroy };
	it->sieve.sink = (struct lp_sink){ sieve_begin, sieve_write, sieve_end_round, sieve_end, NULL };
	it->sieve.next = next;
	it->sieve.rejected = rejected;
	it->sieve.calls = lp_calls_new(0);
	return &it->sink;
}
