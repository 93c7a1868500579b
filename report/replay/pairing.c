/* Pairs the hits that open and close spans. */
#include "internal/report/spans.h"

#include "frame.h"

#include "internal/base/map.h"
#include "internal/dwarf/catalog.h"

/* Past these, the older half of the open spans count as unpaired, so that memory stays bounded. */
enum { MAX_DEPTH = 1 << 16, MAX_OPEN = 1 << 18, FIRST_SWEEP = 1 << 12 };

struct open_span {
	uint64_t start, stack_pointer, serial;
	int32_t pid, tid;
	bool is_inlined;  /* so it has no return */
	bool is_doubtful; /* it, or a call that it lies within, never returns */
	struct lp_span_note note;
};

/* The open spans of one thread or one key, oldest first. */
struct nest {
	LP_ITEMS(struct open_span);
};

struct lp_spans {
	const struct lp_event *from, *to;
	const char *key_field;
	enum lp_frame_source frames;
	struct lp_map nests;
	struct lp_map never_closed; /* the serial numbers that a survey found */
	struct lp_map *findings;    /* where a survey puts them; else NULL */
	size_t open_count, sweep_at;
	uint64_t serial, abandoned, stray_ends, cut_short, doubtful;
	unsigned int gaps;
	struct open_span *just_opened;
	struct lp_text key;
	struct lp_arena closed_note;
};

static struct lp_error *check_key(const struct lp_event *event, const char *key)
{
	if (!key || lp_event_has_field(event, key))
		return NULL;
	return lp_error_hint(lp_error_new(LP_NOT_FOUND, "%s has no field '%s' to pair hits by", event->name, key),
			     "fetch it at both points under one name, as in 'FUNC %s=EXPR'", key);
}

struct lp_error *lp_spans_between(const struct lp_event *from, const struct lp_event *to, const char *key,
				  struct lp_spans **ret)
{
	if (!(from->sample_type & to->sample_type & PERF_SAMPLE_TIME))
		return lp_error_new(LP_UNAVAILABLE, "%s and %s were recorded without times", from->name, to->name);
	LP_TRY(check_key(from, key));
	LP_TRY(check_key(to, key));
	*ret = LP_NEW(struct lp_spans);
	**ret = (struct lp_spans){ from, to, key, .nests = LP_MAP_OF(struct nest), .sweep_at = FIRST_SWEEP };
	(*ret)->frames = key ? LP_FRAMES_UNKNOWN : lp_frame_source_of(from, to);
	return NULL;
}

struct lp_error *lp_spans_new(const struct lp_analysis *analysis, const struct lp_span_rule *rule,
			      struct lp_spans **ret)
{
	const struct lp_event *from, *to;

	LP_TRY(lp_analysis_find_event(analysis, rule->from, &from));
	LP_TRY(lp_analysis_find_event(analysis, rule->to, &to));
	return lp_spans_between(from, to, rule->key, ret);
}

static void abandon(struct lp_spans *spans, struct nest *nest, size_t first, size_t count)
{
	if (!count)
		return;
	for (struct open_span *span = nest->items + first; span < nest->items + first + count; span++) {
		if (spans->findings && !span->is_inlined)
			lp_map_insert(spans->findings, &span->serial, sizeof(span->serial), NULL);
		lp_arena_release(&span->note.arena);
	}
	nest->count -= count;
	memmove(nest->items + first, nest->items + first + count, (nest->count - first) * sizeof(*nest->items));
	spans->open_count -= count;
	spans->abandoned += count;
}

/* Gives up the spans that opened before a serial number, and forgets the keys that have none left. */
static void sweep(struct lp_spans *spans, uint64_t first_kept)
{
	struct lp_map kept = LP_MAP_OF(struct nest);

	LP_EACH(value, &spans->nests.values) {
		struct nest *nest = *value;
		size_t old = 0, key_size;
		const void *key = lp_map_key(&spans->nests, nest, &key_size);

		while (old < nest->count && nest->items[old].serial < first_kept)
			old++;
		abandon(spans, nest, 0, old);
		if (nest->count)
			*(struct nest *)lp_map_insert(&kept, key, key_size, NULL) = *nest;
		else
			LP_RELEASE(nest);
	}
	lp_map_release(&spans->nests);
	spans->nests = kept;
	spans->sweep_at = 2 * kept.values.count + FIRST_SWEEP;
}

void lp_spans_free(struct lp_spans *spans)
{
	if (!spans)
		return;
	sweep(spans, UINT64_MAX);
	lp_map_release(&spans->never_closed);
	lp_text_release(&spans->key);
	lp_arena_release(&spans->closed_note);
	free(spans);
}

/* NULL for a hit whose key is unavailable. */
static struct nest *nest_of(struct lp_spans *spans, struct lp_hit *hit)
{
	const struct lp_value *value = spans->key_field ? lp_hit_field(hit, spans->key_field) : NULL;

	if (spans->key_field && (!value || value->kind == LP_VALUE_UNAVAILABLE))
		return NULL;
	spans->key.size = 0;
	lp_write_string(&spans->key, hit->host); /* another host has another clock */
	if (!value)
		lp_write_uleb(&spans->key, (uint64_t)(uint32_t)hit->pid << 32 | (uint32_t)hit->tid);
	else if (value->kind <= LP_VALUE_ENUM) /* the two ends may give one number different types */
		lp_write_uleb(&spans->key, value->unsigned_number);
	else
		lp_value_key(&spans->key, value);
	return lp_map_insert(&spans->nests, spans->key.data, spans->key.size, NULL);
}

/* Of the calls that are over by now, the outermost is the one that returns. Those within it never will. */
static bool unwind_to(struct lp_spans *spans, struct nest *nest, uint64_t stack_pointer)
{
	size_t match = nest->count;

	for (size_t i = nest->count; i-- && nest->items[i].stack_pointer <= stack_pointer;) {
		if (match < nest->count && nest->items[i].stack_pointer <= nest->items[match].stack_pointer)
			break;
		match = i;
	}
	if (match == nest->count)
		return false;
	abandon(spans, nest, match + 1, nest->count - match - 1);
	return true;
}

static bool close_span(struct lp_spans *spans, struct nest *nest, struct lp_hit *hit, struct lp_span *closed)
{
	uint64_t stack_pointer = lp_hit_frame(hit, spans->frames);

	if (!nest->count || (stack_pointer && !unwind_to(spans, nest, stack_pointer)))
		return false;
	if (nest->items[nest->count - 1].is_doubtful) {
		abandon(spans, nest, nest->count - 1, 1);
		spans->doubtful++;
		return false;
	}
	const struct open_span *span = &nest->items[--nest->count];

	spans->open_count--;
	spans->cut_short += hit->site && hit->site->kind == LP_SITE_TAIL_CALL;
	lp_arena_release(&spans->closed_note);
	spans->closed_note = span->note.arena;
	*closed = (struct lp_span){ span->start, hit->time - LP_MIN(span->start, hit->time), span->pid, span->tid,
				    span->note.data };
	return true;
}

static void open_span(struct lp_spans *spans, struct nest *nest, struct lp_hit *hit)
{
	if (nest->count == MAX_DEPTH)
		abandon(spans, nest, 0, MAX_DEPTH / 2);
	struct open_span span = { hit->time, lp_hit_frame(hit, spans->frames), spans->serial++, .pid = hit->pid,
				  .tid = hit->tid };

	span.is_inlined = hit->site && hit->site->frames.count > 1;
	span.is_doubtful = (nest->count && nest->items[nest->count - 1].is_doubtful) ||
			   lp_map_find(&spans->never_closed, &span.serial, sizeof(span.serial));
	spans->just_opened = LP_PUSH(nest, span);
	spans->open_count++;
}

enum lp_span_step lp_spans_feed(struct lp_spans *spans, struct lp_hit *hit, struct lp_span *closed)
{
	enum lp_span_step step = LP_SPAN_NONE;

	spans->just_opened = NULL;
	if (hit->event != spans->from && hit->event != spans->to)
		return step;
	if (hit->gaps > spans->gaps)
		sweep(spans, UINT64_MAX);
	else if (spans->open_count >= MAX_OPEN)
		sweep(spans, spans->serial - MAX_OPEN / 2);
	else if (spans->nests.values.count >= spans->sweep_at)
		sweep(spans, 0);
	spans->gaps = LP_MAX(spans->gaps, hit->gaps);
	struct nest *nest = nest_of(spans, hit);

	if (nest && hit->event == spans->to && close_span(spans, nest, hit, closed))
		step |= LP_SPAN_CLOSED;
	if (nest && hit->event == spans->from) {
		open_span(spans, nest, hit);
		step |= LP_SPAN_OPENED;
	}
	if (step == LP_SPAN_NONE)
		++*(hit->event == spans->to ? &spans->stray_ends : &spans->abandoned);
	return step;
}

struct survey {
	struct lp_visitor visitor;
	struct lp_spans *spans;
};

static struct lp_error *survey_hit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct lp_span closed;

	lp_spans_feed(((struct survey *)visitor)->spans, hit, &closed);
	return NULL;
}

struct lp_error *lp_spans_survey(struct lp_spans *spans, struct lp_analysis *analysis)
{
	LP_SCOPED(lp_spans) *trial = NULL;

	if (spans->key_field || spans->frames != LP_FRAMES_UNKNOWN || !lp_events_are_one_call(spans->from, spans->to))
		return NULL;
	LP_TRY(lp_spans_between(spans->from, spans->to, NULL, &trial));
	struct survey survey = { { .visit = survey_hit, .needs_time_order = true }, trial };

	trial->findings = &spans->never_closed;
	LP_TRY(lp_analysis_walk(analysis, &survey.visitor));
	sweep(trial, UINT64_MAX); /* those that are still open */
	return NULL;
}

struct lp_span_note *lp_spans_note(struct lp_spans *spans)
{
	return &spans->just_opened->note;
}

uint64_t lp_spans_unpaired(const struct lp_spans *spans)
{
	/* From each hit to the next, a thread's last hit has done its part by closing a span. */
	return spans->abandoned + spans->stray_ends + (spans->from == spans->to ? 0 : spans->open_count);
}

uint64_t lp_spans_stray_ends(const struct lp_spans *spans)
{
	return spans->stray_ends;
}

uint64_t lp_spans_doubtful(const struct lp_spans *spans)
{
	return spans->doubtful;
}

uint64_t lp_spans_cut_short(const struct lp_spans *spans)
{
	return spans->cut_short;
}
