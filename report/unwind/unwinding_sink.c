/*
 * Turns each sample's registers and stack dump into a callchain on its way to the file.
 * Records must come in time order.
 */
#include "../replay/worker.h"

#include "internal/report/calls.h"

#define USER_STATE (PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

enum { BATCH_SIZE = 64 << 10 };

struct unwinding {
	struct lp_sink sink;
	struct lp_analysis_options options;
	struct lp_analysis *analysis; /* it visits no hits, but knows the events, the mappings and the files */
	const struct lp_input *input;
	struct lp_location_cache *resolver;
	struct lp_capture_header amended; /* it owns only its events */
	struct lp_calls *calls;
	struct lp_map short_chains; /* the places where the kernel's frame pointer walk was seen to skip the caller */

	uint64_t time;
	struct lp_callchain chain;
	struct lp_text batch;
};

static bool has_dump(const struct perf_event_attr *attr)
{
	return (attr->sample_type & USER_STATE) == USER_STATE && (attr->sample_type & PERF_SAMPLE_CALLCHAIN);
}

static struct lp_error *begin(struct lp_sink *sink, const struct lp_capture_header *header)
{
	struct unwinding *it = (struct unwinding *)sink;

	if (!it->analysis)
		LP_TRY(lp_analysis_new(&it->options, 1, &it->analysis));
	it->input = lp_input_for(it->analysis, header);
	it->resolver = it->analysis->workers.items[0]->resolver;
	LP_RELEASE(&it->amended.events);
	it->amended = *header;
	it->amended.events = (__typeof__(header->events)){ 0 };
	LP_EACH(event, &header->events) {
		struct perf_event_attr *attr = &LP_PUSH(&it->amended.events, *event)->attr;

		if (!has_dump(attr))
			continue;
		/* Readers take a callchain of just the kernel's greatest length for one that was cut. */
		if (attr->exclude_callchain_user)
			attr->sample_max_stack = LP_UNWOUND_MAX_STACK;
		attr->sample_type &= ~USER_STATE;
		attr->sample_regs_user = attr->sample_stack_user = attr->exclude_callchain_user = 0;
	}
	return lp_sink_begin(it->sink.next, &it->amended);
}

/*
 * Newer kernels put the caller in by themselves at some function entries. In a recursion the next address equals the
 * caller's either way, so go by what the kernel did at this place before.
 */
static void add_skipped_caller(struct unwinding *it, const struct lp_space *space, const struct lp_stack_dump *dump)
{
	struct lp_callchain *chain = &it->chain;
	size_t at = 0;

	while (at < chain->count && chain->items[at] != PERF_CONTEXT_USER)
		at++;
	at += 2; /* past the marker and the sample's own address */
	uint64_t caller = at <= chain->count ? lp_frameless_caller(it->resolver, space, dump) : 0;

	if (!caller)
		return;
	const struct lp_mapping *mapping = lp_space_find(space, chain->items[at - 1]);
	uint64_t place[] = { (uintptr_t)(mapping ? mapping->dso : NULL),
			     mapping ? chain->items[at - 1] - mapping->runtime_start + mapping->offset : 0 };

	if (at < chain->count && chain->items[at] == caller && !lp_map_find(&it->short_chains, place, sizeof(place)))
		return;
	lp_map_insert(&it->short_chains, place, sizeof(place), NULL);
	LP_PUSH(chain, 0);
	memmove(chain->items + at + 1, chain->items + at, (chain->count - 1 - at) * sizeof(*chain->items));
	chain->items[at] = caller;
	if (chain->count - 2 == LP_KERNEL_MAX_STACK)
		LP_PUSH(chain, PERF_CONTEXT_USER);
}

static void make_callchain(struct unwinding *it, const struct lp_sample *sample)
{
	const struct lp_origin *origin = &sample->origin;
	const struct lp_catalog_event *event = it->input->payloads.layouts[origin->event].catalog_event;
	struct lp_space space =
		lp_timeline_space(it->input->timeline, origin->pid, PERF_RECORD_MISC_USER, origin->time);
	struct lp_stack_dump dump = lp_sample_stack_dump(it->input, sample);

	lp_calls_take_sample(it->calls, origin, NULL);
	struct lp_pending_returns *pending = lp_calls_pending_returns(it->calls);

	dump.pending_returns = lp_returns_pending(pending);
	it->chain.count = 0;
	if (event && event->is_helper) {
		if (origin->cpu_mode == PERF_RECORD_MISC_USER)
			lp_returns_enter(pending, &space, &dump);
		return;
	}
	for (size_t i = 0; i < sample->callchain.count; i++)
		LP_PUSH(&it->chain, lp_word(sample->callchain, i));
	if (sample->register_abi != PERF_SAMPLE_REGS_ABI_64)
		return;
	if (it->input->header->events.items[origin->event].attr.exclude_callchain_user) {
		lp_unwind(it->resolver, &space, &dump, &it->chain);
	} else {
		add_skipped_caller(it, &space, &dump);
		lp_returns_restore(pending, &space, &dump, &it->chain);
	}
}

static void add_between(struct lp_text *out, const uint8_t *from, const uint8_t *to)
{
	lp_text_bytes(out, from, to - from);
}

static void rewrite_sample(struct unwinding *it, struct lp_bytes record, const struct lp_sample *sample)
{
	struct lp_bytes old_chain = sample->callchain_extent, state = sample->user_state_extent;
	size_t start = it->batch.size, rest = record.size - old_chain.size - state.size + sizeof(uint64_t);
	uint64_t count = LP_MIN(it->chain.count, (UINT16_MAX - rest) / sizeof(uint64_t));
	uint16_t size = rest + count * sizeof(uint64_t);

	if (count && count < it->chain.count)
		it->chain.items[count - 1] = PERF_CONTEXT_USER;
	add_between(&it->batch, record.data, old_chain.data);
	lp_text_bytes(&it->batch, &count, sizeof(count));
	lp_text_bytes(&it->batch, it->chain.items, count * sizeof(uint64_t));
	add_between(&it->batch, old_chain.data + old_chain.size, state.data);
	add_between(&it->batch, state.data + state.size, record.data + record.size);
	memcpy(it->batch.data + start + offsetof(struct perf_event_header, size), &size, sizeof(size));
}

static void take_record(struct unwinding *it, const struct lp_record *record)
{
	struct lp_sample sample;
	struct lp_change change;

	if (lp_parse_sample(it->input->payloads.parser, record, &sample) &&
	    has_dump(&it->input->header->events.items[sample.origin.event].attr)) {
		it->time = sample.origin.time;
		make_callchain(it, &sample);
		rewrite_sample(it, record->bytes, &sample);
		return;
	}
	if (lp_parse_change(it->input->payloads.parser, record, &change)) {
		it->time = change.time;
		lp_timeline_apply(it->input->timeline, &change);
	}
	lp_calls_take_record(it->calls, it->input->payloads.parser, record);
	lp_text_bytes(&it->batch, record->bytes.data, record->bytes.size);
}

static struct lp_error *write_records(struct lp_sink *sink, struct lp_bytes records)
{
	struct unwinding *it = (struct unwinding *)sink;
	struct lp_cursor cursor = { .rest = records };

	for (struct lp_record record; lp_record_next(&cursor, &record);)
		take_record(it, &record);
	return it->batch.size >= BATCH_SIZE ? lp_sink_flush(sink->next, &it->batch) : NULL;
}

static struct lp_error *end_round(struct lp_sink *sink)
{
	struct unwinding *it = (struct unwinding *)sink;

	lp_timeline_prune(it->input->timeline, it->time);
	LP_TRY(lp_sink_flush(sink->next, &it->batch));
	return lp_sink_end_round(it->sink.next);
}

static struct lp_error *end(struct lp_sink *sink)
{
	struct lp_error *err = lp_sink_flush(sink->next, &((struct unwinding *)sink)->batch);

	return lp_error_first(err, lp_sink_end(sink->next));
}

static void release(struct lp_sink *sink)
{
	struct unwinding *it = (struct unwinding *)sink;

	lp_calls_free(it->calls);
	lp_analysis_free(it->analysis);
	lp_map_release(&it->short_chains);
	LP_RELEASE(&it->amended.events);
	LP_RELEASE(&it->chain);
	lp_text_release(&it->batch);
}

struct lp_sink *lp_unwinding_sink_new(struct lp_sink *next, const struct lp_notices *notices)
{
	struct unwinding *it = LP_NEW(struct unwinding);

	it->sink = (struct lp_sink){ begin, write_records, end_round, end, release, next };
	it->options.notices = notices;
	it->calls = lp_calls_new(0);
	return &it->sink;
}
