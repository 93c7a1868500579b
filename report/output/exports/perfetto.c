/* Trace-event JSON, for Perfetto and its like: hits as instants and spans as slices, on each thread's track. */
#include "../styles.h"

#include "internal/base/json.h"

struct span_track {
	const char *name;
	struct lp_spans *spans;
};

struct named_thread {
	int32_t pid, tid;
	const char *comm;
};

struct lp_perfetto {
	LP_VECTOR(struct span_track) tracks;
	struct lp_map threads; /* of struct named_thread, by pid and tid */
	struct lp_map comms;
	uint64_t event_count;
};

static struct lp_error *begin(struct lp_printer *printer, struct lp_text *out)
{
	LP_SCOPED_FREE struct lp_span_rules rules = { 0 };

	printer->perfetto = LP_ARENA_NEW(&printer->arena, struct lp_perfetto);
	printer->perfetto->threads = LP_MAP_OF(struct named_thread);
	if (printer->options->spans)
		LP_APPEND(&rules, printer->options->spans);
	lp_span_rules_implied(printer->analysis, &rules);
	LP_EACH(rule, &rules) {
		struct span_track *track = LP_PUSH(&printer->perfetto->tracks, { .name = rule->name });
		const struct lp_event *from, *to;

		LP_TRY(lp_analysis_find_event(printer->analysis, rule->from, &from));
		LP_TRY(lp_analysis_find_event(printer->analysis, rule->to, &to));
		LP_TRY(lp_spans_new(printer->analysis, from, to, rule->key, &track->spans));
	}
	lp_text_add(out, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[");
	return NULL;
}

static void open_event(struct lp_perfetto *perfetto, struct lp_text *out, const char *phase, const char *name,
		       int32_t pid, int32_t tid)
{
	lp_text_add(out, perfetto->event_count++ ? ",\n{" : "\n{");
	lp_json_string(out, "name", name);
	lp_json_string(out, "ph", phase);
	lp_json_signed(out, "pid", pid);
	lp_json_signed(out, "tid", tid);
}

void lp_json_microseconds(struct lp_text *out, const char *key, uint64_t nanoseconds)
{
	lp_json_unsigned(out, key, nanoseconds / 1000);
	lp_text_unsigned(out, 1000 + nanoseconds % 1000);
	out->data[out->size - strlen(".000")] = '.';
}

static void add_time(const struct lp_printer *printer, struct lp_text *out, uint64_t time)
{
	lp_json_microseconds(out, "ts", time - LP_MIN(time, printer->time_base));
}

static void add_note_as_args(struct lp_text *out, const struct lp_span *span)
{
	lp_json_key(out, "args");
	lp_text_add(out, span->note);
	lp_json_close_object(out);
}

/* Slices of one thread must nest. Spans that pair by a key or a goroutine need not, so they are asynchronous ones. */
static void add_span(struct lp_printer *printer, struct lp_text *out, const char *name, const struct lp_span *span)
{
	uint64_t id = printer->perfetto->event_count;

	open_event(printer->perfetto, out, span->may_overlap ? "b" : "X", name, span->pid, span->tid);
	lp_json_string(out, "cat", "span");
	add_time(printer, out, span->start);
	if (span->may_overlap)
		lp_json_address(out, "id", id);
	else
		lp_json_microseconds(out, "dur", span->duration);
	add_note_as_args(out, span);
	if (!span->may_overlap)
		return;
	open_event(printer->perfetto, out, "e", name, span->pid, span->tid);
	lp_json_string(out, "cat", "span");
	add_time(printer, out, span->start + span->duration);
	lp_json_address(out, "id", id);
	lp_json_close_object(out);
}

static void write_srcline(struct lp_text *out, const struct lp_location_form *form)
{
	lp_json_srcline(out, form->location->frames);
}

static void add_instant(struct lp_printer *printer, struct lp_sheet *sheet, struct lp_hit *hit,
			const struct lp_text *args)
{
	struct lp_text *out = &sheet->out;

	open_event(printer->perfetto, out, "i", hit->event->name, hit->pid, hit->tid);
	lp_json_string(out, "cat", hit->event->group ?: "sample");
	lp_json_string(out, "s", "t");
	add_time(printer, out, hit->time);
	lp_json_key(out, "args");
	lp_text_bytes(out, args->data, args->size - strlen("}"));
	if (!lp_hit_field(hit, "sym"))
		lp_json_string(out, "sym", lp_hit_function_name(hit));
	if (!lp_hit_field(hit, "srcline")) {
		lp_json_key(out, NULL);
		lp_sheet_location(sheet, (struct lp_location_form){ .location = lp_hit_location(hit) }, write_srcline);
	}
	lp_text_add(out, "}}");
}

static void note_thread(struct lp_perfetto *perfetto, const struct lp_hit *hit)
{
	const int32_t key[] = { hit->pid, hit->tid };
	struct named_thread *thread = lp_map_insert(&perfetto->threads, key, sizeof(key), NULL);

	if (!thread->comm || strcmp(thread->comm, hit->comm) != 0)
		*thread = (struct named_thread){ hit->pid, hit->tid, lp_map_intern(&perfetto->comms, hit->comm) };
}

static void print(struct lp_printer *printer, struct lp_sheet *sheet, struct lp_hit *hit)
{
	struct lp_text *args = &sheet->scratch;
	struct lp_span span;

	note_thread(printer->perfetto, hit);
	args->size = 0;
	lp_value_json(args, NULL, lp_hit_fields(hit));
	add_instant(printer, sheet, hit, args);
	LP_EACH(track, &printer->perfetto->tracks) {
		enum lp_span_step step = lp_spans_feed(track->spans, hit, &span);

		if (step & LP_SPAN_CLOSED)
			add_span(printer, &sheet->out, track->name, &span);
		if (step & LP_SPAN_OPENED) {
			struct lp_span_note *note = lp_spans_note(track->spans);

			note->data = lp_arena_strdup(&note->arena, lp_text_string(args));
		}
	}
}

static void add_name(struct lp_perfetto *perfetto, struct lp_text *out, const char *what,
		     const struct named_thread *thread)
{
	open_event(perfetto, out, "M", what, thread->pid, thread->tid);
	lp_json_open_object(out, "args");
	lp_json_string(out, "name", thread->comm);
	lp_text_add(out, "}}");
}

static void end(struct lp_printer *printer, struct lp_text *out)
{
	LP_EACH_VALUE(const struct named_thread, thread, &printer->perfetto->threads) {
		add_name(printer->perfetto, out, "thread_name", thread);
		if (thread->pid == thread->tid)
			add_name(printer->perfetto, out, "process_name", thread);
	}
	lp_text_add(out, "\n]}\n");
}

static void release(struct lp_printer *printer)
{
	if (!printer->perfetto)
		return;
	LP_EACH(track, &printer->perfetto->tracks)
		lp_spans_free(track->spans);
	LP_RELEASE(&printer->perfetto->tracks);
	lp_map_release(&printer->perfetto->comms);
	lp_map_release(&printer->perfetto->threads);
}

const struct lp_print_style lp_perfetto_style = { begin, print, end, release, .needs_time_order = true };
