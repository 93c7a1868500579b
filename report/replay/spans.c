/* Pairs the hits that open and close spans. */
#include "internal/report/spans.h"

#include "worker.h"

#include "internal/dwarf/arch.h"

#include <ctype.h>

/* Past these, the older half of the open spans count as unpaired, so that memory stays bounded. */
enum { MAX_DEPTH = 1 << 16, MAX_OPEN = 1 << 18, FIRST_SWEEP = 1 << 12 };

/* How the calls of one function are told apart. */
enum frame_source {
	FRAMES_UNKNOWN,
	FRAMES_EXACT, /* both probes tell calls */
	FRAMES_IN_FIELD,
	FRAMES_IN_REGISTERS,
};

struct open_span {
	struct lp_span span;
	uint64_t stack_pointer, serial;
	bool is_inlined;  /* so it has no return */
	bool is_doubtful; /* it, or a call that it lies within, never returns */
	struct lp_span_note note;
};

/* The open spans of one task, frame or key, oldest first. */
struct nest {
	LP_ITEMS(struct open_span);
};

struct lp_spans {
	const struct lp_event *from, *to;
	const char *key_field;
	bool is_call, start_is_filtered;
	bool is_coroutine; /* a second start replaces the first, and some hits of the end are not about one at all */
	enum frame_source frames;
	struct lp_map nests;
	struct lp_map never_closed; /* the serial numbers that a trial walk found */
	struct lp_map *findings;    /* where a trial walk puts them; else NULL */
	size_t open_count, sweep_at;
	uint64_t serial;
	struct lp_span_counts counts; /* without those still open */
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

/* In its spec, whoever applies it. */
static bool has_condition(const struct lp_event *event)
{
	bool is_quoted = false;

	for (const char *at = event->probe ? event->probe->spec : ""; *at; at += 1 + (at[0] == '\\' && at[1])) {
		is_quoted ^= *at == '"';
		if (!is_quoted && isblank((unsigned char)*at) && strncmp(at + 1, "if", 2) == 0 &&
		    !isalnum((unsigned char)at[3]) && !strchr("_=", at[3]))
			return true;
	}
	return false;
}

static enum frame_source frame_source_of(const struct lp_event *from, const struct lp_event *to)
{
	bool is_call = from->probe && to->probe && lp_events_are_one_call(from, to);

	if (is_call && from->probe->tells_calls && to->probe->tells_calls)
		return FRAMES_EXACT;
	if (lp_event_has_field(from, LP_SPAN_FRAME_FIELD) && lp_event_has_field(to, LP_SPAN_FRAME_FIELD))
		return FRAMES_IN_FIELD;
	return is_call && from->sample_type & to->sample_type & PERF_SAMPLE_REGS_USER ? FRAMES_IN_REGISTERS
										      : FRAMES_UNKNOWN;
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
	spans->counts.unpaired += count;
}

/* Gives up the spans that opened before a serial number, and forgets the keys that have none left. */
static void sweep(struct lp_spans *spans, uint64_t first_kept)
{
	LP_SCOPED(lp_map) nests = spans->nests;

	spans->nests = LP_MAP_OF(struct nest);
	LP_EACH_VALUE(struct nest, nest, &nests) {
		size_t old = 0, key_size;
		const void *key = lp_map_key(&nests, nest, &key_size);

		while (old < nest->count && nest->items[old].serial < first_kept)
			old++;
		abandon(spans, nest, 0, old);
		if (nest->count)
			*(struct nest *)lp_map_insert(&spans->nests, key, key_size, NULL) = *nest;
		else
			LP_RELEASE(nest);
	}
	spans->sweep_at = 2 * spans->nests.values.count + FIRST_SWEEP;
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

static bool holds_user_address(const struct lp_value *value)
{
	for (size_t i = 0; value->items && i < value->length; i++)
		if (holds_user_address(&value->items[i]))
			return true;
	return value->kind == LP_VALUE_POINTER && value->signed_number >= 0;
}

static struct nest *nest_of_key(struct lp_spans *spans, const char *host, int32_t pid, const struct lp_value *value)
{
	spans->key.size = 0;
	lp_write_string(&spans->key, host); /* another host has another clock */
	lp_write_sleb(&spans->key, pid);
	if (value->kind <= LP_VALUE_ENUM) /* the two ends may give one number different types */
		lp_write_uleb(&spans->key, value->unsigned_number);
	else
		lp_value_key(&spans->key, value);
	return lp_map_insert(&spans->nests, spans->key.data, spans->key.size, NULL);
}

/* NULL for a hit whose key is unavailable. */
static struct nest *nest_of(struct lp_spans *spans, struct lp_hit *hit, bool closes)
{
	enum { ANY_PROCESS = -2 };

	if (!spans->key_field) {
		bool is_exact = spans->frames == FRAMES_EXACT && hit->site;
		/* An inlined copy shares the frame of the function around it. */
		uint64_t key[] = { hit->call.epoch, is_exact ? hit->call.frame : 0,
				   is_exact ? hit->site->frames.count : 0 };

		return lp_map_insert(&spans->nests, key, sizeof(key), NULL);
	}
	const struct lp_value *value = lp_hit_field(hit, spans->key_field);

	if (!value || value->kind == LP_VALUE_UNAVAILABLE)
		return NULL;
	/* An address in user space means something in one process only. The opening hit says whether it is one. */
	struct nest *own = closes || holds_user_address(value) ? nest_of_key(spans, hit->host, hit->pid, value) : NULL;

	return own && (own->count || !closes) ? own : nest_of_key(spans, hit->host, ANY_PROCESS, value);
}

/* An address within the frame of the hit's call, from a capture that has no exact frames; or 0. */
static uint64_t stack_pointer_of(const struct lp_spans *spans, struct lp_hit *hit)
{
	const struct lp_worker *worker = lp_worker_of(hit);
	const struct lp_arch *arch = worker->delivery->input->arch;
	uint64_t mask = worker->sample.register_mask, address = 0;

	if (!hit->site || !arch || hit->call.goroutine) /* Go moves its stacks */
		return 0;
	uint64_t bit = 1ULL << arch->registers[arch->stack_pointer].perf_bit;
	const struct lp_value *field = spans->frames == FRAMES_IN_FIELD ? lp_hit_field(hit, LP_SPAN_FRAME_FIELD) : NULL;

	if (field && field->kind != LP_VALUE_UNAVAILABLE)
		address = field->unsigned_number;
	/* In the kernel, the registers are those of the system call. */
	if (spans->frames == FRAMES_IN_REGISTERS && worker->sample.registers.count && mask & bit &&
	    hit->cpu_mode == PERF_RECORD_MISC_USER)
		address = lp_word(worker->sample.registers, __builtin_popcountll(mask & (bit - 1)));
	/* A return probe fires once the return address is popped. */
	return address ? address - (lp_site_kind_is_in_caller(hit->site->kind) && arch->call_push_size) : 0;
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

static bool is_in_recursion(struct lp_hit *hit)
{
	struct lp_stack stack = lp_hit_stack(hit);

	for (size_t i = 1; i < stack.count; i++)
		if (stack.entries[i].location->frames[0].function == stack.entries[0].location->frames[0].function)
			return true;
	return false;
}

/* Whether the capture lacks what it takes to say that the hit ends the newest open span, and not another. */
static bool may_end_another(const struct lp_spans *spans, struct lp_hit *hit)
{
	const char *file = hit->site && hit->site->frames.count ? hit->site->frames.items[0].file : NULL;

	if (!spans->key_field && !hit->call.goroutine && file && strcmp(strrchr(file, '.') ?: "", ".go") == 0)
		return true;
	return spans->is_call && spans->frames == FRAMES_UNKNOWN && spans->start_is_filtered && is_in_recursion(hit);
}

static bool close_span(struct lp_spans *spans, struct nest *nest, struct lp_hit *hit, struct lp_span *closed)
{
	uint64_t stack_pointer = stack_pointer_of(spans, hit);
	const struct lp_value *chosen =
		spans->frames == FRAMES_EXACT && spans->start_is_filtered ? lp_hit_field(hit, LP_CHOSEN_FIELD) : NULL;

	if (chosen && chosen->kind != LP_VALUE_UNAVAILABLE && !chosen->unsigned_number)
		abandon(spans, nest, 0, nest->count); /* another call has had their frame since */
	if (!nest->count || (stack_pointer && !unwind_to(spans, nest, stack_pointer)))
		return false;
	if (nest->items[nest->count - 1].is_doubtful || may_end_another(spans, hit)) {
		abandon(spans, nest, nest->count - 1, 1);
		spans->counts.doubtful++;
		return false;
	}
	const struct open_span *open = &nest->items[--nest->count];

	spans->open_count--;
	lp_arena_release(&spans->closed_note);
	spans->closed_note = open->note.arena;
	if (hit->site && hit->site->kind == LP_SITE_TAIL_CALL) { /* the call goes on, for a time that is not known */
		spans->counts.cut_short++;
		return false;
	}
	*closed = open->span;
	closed->duration = hit->time - LP_MIN(closed->start, hit->time);
	closed->note = open->note.data;
	return true;
}

static void open_span(struct lp_spans *spans, struct nest *nest, struct lp_hit *hit)
{
	if (spans->is_coroutine) {
		spans->counts.unpaired -= nest->count;
		abandon(spans, nest, 0, nest->count);
	}
	if (nest->count == MAX_DEPTH)
		abandon(spans, nest, 0, MAX_DEPTH / 2);
	struct open_span open = { { .start = hit->time,
				    .pid = hit->pid,
				    .tid = hit->tid,
				    .may_overlap = spans->key_field || hit->call.goroutine },
				  stack_pointer_of(spans, hit),
				  .serial = spans->serial++ };

	open.is_inlined = hit->site && hit->site->frames.count > 1;
	open.is_doubtful = (nest->count && nest->items[nest->count - 1].is_doubtful) ||
			   lp_map_find(&spans->never_closed, &open.serial, sizeof(open.serial));
	spans->just_opened = LP_PUSH(nest, open);
	spans->open_count++;
}

enum lp_span_step lp_spans_feed(struct lp_spans *spans, struct lp_hit *hit, struct lp_span *closed)
{
	enum lp_span_step step = LP_SPAN_NONE;
	struct nest *nest;

	spans->just_opened = NULL;
	if (hit->event != spans->from && hit->event != spans->to)
		return step;
	if (hit->call.gaps > spans->gaps) /* a key belongs to no one task, so it ends with the epoch of any */
		sweep(spans, UINT64_MAX);
	else if (spans->open_count >= MAX_OPEN)
		sweep(spans, spans->serial - MAX_OPEN / 2);
	else if (spans->nests.values.count >= spans->sweep_at)
		sweep(spans, 0);
	spans->gaps = LP_MAX(spans->gaps, hit->call.gaps);
	if (hit->event == spans->to && (nest = nest_of(spans, hit, true)) && close_span(spans, nest, hit, closed))
		step |= LP_SPAN_CLOSED;
	if (hit->event == spans->from && (nest = nest_of(spans, hit, false))) {
		open_span(spans, nest, hit);
		step |= LP_SPAN_OPENED;
	}
	/* A condition at the start alone leaves ends without one, as it is meant to. */
	if (!step && (hit->event == spans->from || !spans->start_is_filtered || has_condition(spans->to)))
		spans->counts.unpaired++;
	return step;
}

struct trial_walk {
	struct lp_visitor visitor;
	struct lp_spans *spans;
};

static struct lp_error *feed_trial(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct lp_span closed;

	lp_spans_feed(((struct trial_walk *)visitor)->spans, hit, &closed);
	return NULL;
}

/* Without frames, any return after a call that never returns may be that call's own. A capture can be searched for
 * them. */
static struct lp_error *find_unclosed(struct lp_spans *spans, const struct lp_analysis *analysis)
{
	LP_SCOPED(lp_spans) *trial = LP_NEW(struct lp_spans);
	struct trial_walk walk = { { .visit = feed_trial, .needs_time_order = true }, trial };

	*trial = *spans;
	trial->findings = &spans->never_closed; /* freeing the trial adds those that are still open */
	return lp_analysis_walk((struct lp_analysis *)analysis, &walk.visitor);
}

struct lp_error *lp_spans_new(const struct lp_analysis *analysis, const struct lp_event *from,
			      const struct lp_event *to, const char *key, struct lp_spans **ret)
{
	if (!(from->sample_type & to->sample_type & PERF_SAMPLE_TIME))
		return lp_error_new(LP_UNAVAILABLE, "%s and %s were recorded without times", from->name, to->name);
	LP_TRY(check_key(from, key));
	LP_TRY(check_key(to, key));
	bool is_coroutine = !key && from->probe && from->probe->tells_calls && lp_events_are_one_call(from, to) &&
			    lp_event_has_field(from, LP_COROUTINE_FIELD) && lp_event_has_field(to, LP_COROUTINE_FIELD);
	LP_SCOPED(lp_spans) *spans = LP_NEW(struct lp_spans);

	key = is_coroutine ? LP_COROUTINE_FIELD : key;
	*spans = (struct lp_spans){ from,
				    to,
				    key,
				    .is_call = !key && lp_events_are_one_call(from, to),
				    .start_is_filtered = is_coroutine || has_condition(from),
				    .is_coroutine = is_coroutine,
				    .frames = key ? FRAMES_UNKNOWN : frame_source_of(from, to),
				    .nests = LP_MAP_OF(struct nest),
				    .sweep_at = FIRST_SWEEP };
	if (spans->is_call && spans->frames == FRAMES_UNKNOWN && analysis->captures.count)
		LP_TRY(find_unclosed(spans, analysis));
	*ret = LP_TAKE(spans);
	return NULL;
}

struct lp_span_note *lp_spans_note(struct lp_spans *spans)
{
	return &spans->just_opened->note;
}

struct lp_span_counts lp_spans_counts(const struct lp_spans *spans)
{
	struct lp_span_counts counts = spans->counts;

	/* From each hit to the next, a task's last hit has done its part by closing a span. */
	counts.unpaired += spans->from == spans->to ? 0 : spans->open_count;
	return counts;
}
