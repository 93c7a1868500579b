/* Pairs the hits that open and close spans. */
#include "internal/report/spans.h"

#include "internal/base/map.h"
#include "internal/dwarf/catalog.h"

/* Past these, the older half of the open spans count as unpaired, so that memory stays bounded. */
enum { MAX_DEPTH = 1 << 16, MAX_OPEN = 1 << 20, FIRST_SWEEP = 1 << 12 };

struct open_span {
	uint64_t start, stack_pointer, serial;
	int32_t pid, tid;
	struct lp_text note;
};

/* The open spans of one thread or one key, oldest first. */
struct nest {
	LP_ITEMS(struct open_span);
};

struct lp_spans {
	const struct lp_event *from, *to;
	const char *key_field;
	bool has_frames;
	struct lp_map nests;
	size_t open_count, sweep_at;
	uint64_t serial, abandoned;
	unsigned int gaps;
	struct open_span *just_opened;
	struct lp_text key, closed_note;
};

static struct lp_error *check_key(const struct lp_event *event, const char *key)
{
	if (!key || lp_event_has_field(event, key))
		return NULL;
	return lp_error_hint(lp_error_new(LP_NOT_FOUND, "%s has no field '%s' to pair hits by", event->name, key),
			     "fetch it at both points under one name, as in 'FUNC %s=EXPR'", key);
}

struct lp_error *lp_spans_new(const struct lp_analysis *analysis, const struct lp_span_rule *rule,
			      struct lp_spans **ret)
{
	struct lp_spans spans = { .key_field = rule->key, .nests = LP_MAP_OF(struct nest), .sweep_at = FIRST_SWEEP };

	LP_TRY(lp_analysis_find_event(analysis, rule->from, &spans.from));
	LP_TRY(lp_analysis_find_event(analysis, rule->to, &spans.to));
	LP_TRY(check_key(spans.from, rule->key));
	LP_TRY(check_key(spans.to, rule->key));
	spans.has_frames = !rule->key && lp_event_has_field(spans.from, LP_SPAN_FRAME_FIELD) &&
			   lp_event_has_field(spans.to, LP_SPAN_FRAME_FIELD);
	*ret = LP_NEW(struct lp_spans);
	**ret = spans;
	return NULL;
}

static void abandon(struct lp_spans *spans, struct nest *nest, size_t first, size_t count)
{
	if (!count)
		return;
	for (size_t i = first; i < first + count; i++)
		lp_text_release(&nest->items[i].note);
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
	lp_text_release(&spans->key);
	lp_text_release(&spans->closed_note);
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
		lp_write_sleb(&spans->key, (int64_t)hit->pid << 32 | (uint32_t)hit->tid);
	else if (value->kind <= LP_VALUE_ENUM) /* the two ends may give one number different types */
		lp_write_uleb(&spans->key, value->unsigned_number);
	else
		lp_value_key(&spans->key, value);
	return lp_map_insert(&spans->nests, spans->key.data, spans->key.size, NULL);
}

/* 0 where it is not known, and in Go, whose stacks move. */
static uint64_t stack_pointer_of(const struct lp_spans *spans, struct lp_hit *hit)
{
	const struct lp_value *value = spans->has_frames && hit->site ? lp_hit_field(hit, LP_SPAN_FRAME_FIELD) : NULL;
	const char *file = value && hit->site->frames.count ? hit->site->frames.items[0].file : NULL;

	if (!value || value->kind == LP_VALUE_UNAVAILABLE || (file && strcmp(strrchr(file, '.') ?: "", ".go") == 0))
		return 0;
	/* A return probe fires once the return address is popped: count from just within the frame. */
	return value->unsigned_number - (hit->site->kind == LP_SITE_RETURN);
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
	uint64_t stack_pointer = stack_pointer_of(spans, hit);

	if (!nest->count || (stack_pointer && !unwind_to(spans, nest, stack_pointer)))
		return false;
	const struct open_span *span = &nest->items[--nest->count];

	spans->open_count--;
	lp_text_release(&spans->closed_note);
	spans->closed_note = span->note;
	*closed = (struct lp_span){ span->start,
				    hit->time - LP_MIN(span->start, hit->time),
				    span->pid,
				    span->tid,
				    { (const uint8_t *)span->note.data, span->note.size } };
	return true;
}

static void open_span(struct lp_spans *spans, struct nest *nest, struct lp_hit *hit)
{
	if (nest->count == MAX_DEPTH)
		abandon(spans, nest, 0, MAX_DEPTH / 2);
	spans->just_opened = LP_PUSH(
		nest, { hit->time, stack_pointer_of(spans, hit), spans->serial++, .pid = hit->pid, .tid = hit->tid });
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
	spans->abandoned += step == LP_SPAN_NONE;
	return step;
}

void lp_spans_note(struct lp_spans *spans, struct lp_bytes note)
{
	lp_text_bytes(&spans->just_opened->note, note.data, note.size);
}

uint64_t lp_spans_unpaired(const struct lp_spans *spans)
{
	/* From each hit to the next, a thread's last hit has done its part by closing a span. */
	return spans->abandoned + (spans->from == spans->to ? 0 : spans->open_count);
}
