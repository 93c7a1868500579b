/* The distribution of a span's durations, and the slowest ones with their values and stacks. */
#include "internal/report/answers.h"

#include "../output/styles.h"
#include "breakdown.h"
#include "internal/base/duration.h"
#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/base/string.h"
#include "internal/report/analysis.h"

enum {
	LARGEST_PROBE_COST = 20000, /* nanoseconds; a longer gap between hits says nothing of their cost */
	NOTABLE_COST_PERCENT = 10,
};

/* What is kept of the hit that opens a span. */
struct opening {
	struct lp_breakdown_group *group;
	const char *comm;
	struct lp_value fields;
	struct lp_stack stack;
};

struct slow_span {
	uint64_t start, duration;
	int32_t pid, tid;
	struct opening opening; /* with the fields of the closing hit too */
	struct lp_arena arena;
};

struct latency {
	struct lp_answer answer;
	struct lp_answer_options common;
	struct lp_latency_options options;
	const struct lp_analysis *analysis;
	const struct lp_event *from, *to;
	struct lp_spans *spans;
	struct lp_breakdown durations;
	bool groups_by_end;		     /* by a field that only the closing hit has */
	LP_VECTOR(struct slow_span) slowest; /* up to twice as many as wanted, between trims */
	uint64_t too_quick;		     /* spans shorter than this cannot be among the slowest */
	uint64_t probe_cost, last_time;	     /* the cost is 0 while it is unknown */
	int32_t last_tid;
	bool is_cost_measured;
};

static bool is_glob(const struct lp_event *event)
{
	for (const char *at = event->point; at && *at && *at != ';'; at += *at == '\\' && at[1] ? 2 : 1)
		if (strchr("*?[", *at) && !(at > event->point && at[-1] == '(')) /* as in Go's (*T).Method */
			return true;
	return false;
}

static struct lp_error *choose_groups(struct latency *latency)
{
	const char *by = latency->common.by ?: is_glob(latency->from) ? "function" : NULL;

	if (!by)
		return NULL;
	latency->groups_by_end = !lp_event_has_field(latency->from, by) && lp_event_has_field(latency->to, by);
	return lp_breakdown_group_by(&latency->durations, latency->groups_by_end ? latency->to : latency->from, by);
}

static struct lp_error *begin(struct lp_visitor *visitor, const struct lp_analysis *analysis)
{
	struct latency *latency = (struct latency *)visitor;
	struct lp_span_rule rule = latency->options.rule;

	latency->analysis = analysis;
	LP_TRY(lp_analysis_find_event(analysis, rule.from, &latency->from));
	if (rule.to)
		LP_TRY(lp_analysis_find_event(analysis, rule.to, &latency->to));
	else if (!(latency->to = lp_return_event_of(analysis, latency->from)))
		return lp_error_hint(lp_error_new(LP_NOT_FOUND, "the capture has no return event for %s", rule.from),
				     "name the event that ends the span, or record FUNC and FUNC%%return");
	LP_TRY(choose_groups(latency));
	return lp_spans_new(analysis, latency->from, latency->to, rule.key, &latency->spans);
}

/* Of two fields with one name, the first is kept. */
static struct lp_value join_fields(struct lp_arena *arena, const struct lp_value *first, const struct lp_value *second)
{
	struct lp_value *items = LP_ARENA_ARRAY(arena, struct lp_value, first->length + second->length);
	size_t count = 0;

	for (size_t i = 0; i < first->length + second->length; i++) {
		const struct lp_value *field = i < first->length ? &first->items[i] : &second->items[i - first->length];

		if (i < first->length || !lp_value_member(first, field->name))
			items[count++] = lp_value_copy(arena, field);
	}
	return (struct lp_value){ LP_VALUE_STRUCT, .length = count, .items = items };
}

static struct lp_stack copy_stack(struct lp_arena *arena, struct lp_stack stack)
{
	stack.entries = lp_arena_copy(arena, stack.entries, stack.count * sizeof(*stack.entries));
	stack.memo = NULL;
	return stack;
}

static void note_opening(struct latency *latency, struct lp_hit *hit)
{
	struct lp_span_note *note = lp_spans_note(latency->spans);
	struct opening *opening = LP_ARENA_NEW(&note->arena, struct opening);

	note->data = opening;
	if (!latency->groups_by_end)
		opening->group = lp_breakdown_group_of(&latency->durations, hit);
	if (!latency->options.slowest)
		return;
	opening->comm = lp_arena_strdup(&note->arena, hit->comm);
	opening->fields = lp_value_copy(&note->arena, lp_hit_fields(hit));
	opening->stack = copy_stack(&note->arena, lp_hit_stack(hit));
}

static void trim(struct latency *latency, size_t count)
{
	LP_SORT_BY(slow, &latency->slowest, UINT64_MAX - slow->duration, slow->start);
	while (latency->slowest.count > count) {
		struct slow_span *dropped = &latency->slowest.items[--latency->slowest.count];

		latency->too_quick = dropped->duration + 1;
		lp_arena_release(&dropped->arena);
	}
}

static void keep_slow_span(struct latency *latency, const struct lp_span *span, struct lp_hit *closing)
{
	const struct opening *opening = span->note;
	struct slow_span *slow =
		LP_PUSH(&latency->slowest, { span->start, span->duration, span->pid, .tid = span->tid });

	slow->opening = (struct opening){ NULL, lp_arena_strdup(&slow->arena, opening->comm),
					  join_fields(&slow->arena, &opening->fields, lp_hit_fields(closing)),
					  copy_stack(&slow->arena, opening->stack) };
	if (latency->slowest.count == 2UL * latency->options.slowest)
		trim(latency, latency->options.slowest);
}

static void estimate_cost(struct latency *latency, const struct lp_hit *hit)
{
	uint64_t gap = hit->time - latency->last_time;

	if (hit->tid == latency->last_tid && gap && gap < (latency->probe_cost ?: LARGEST_PROBE_COST))
		latency->probe_cost = gap;
	latency->last_tid = hit->tid;
	latency->last_time = hit->time;
}

static void add_span(struct latency *latency, const struct lp_span *span, struct lp_hit *closing)
{
	const struct opening *opening = span->note;

	lp_breakdown_add(&latency->durations,
			 latency->groups_by_end ? lp_breakdown_group_of(&latency->durations, closing) : opening->group,
			 &(struct lp_value){ LP_VALUE_UNSIGNED, .unsigned_number = span->duration });
	latency->answer.count++;
	if (latency->options.slowest && span->duration >= latency->too_quick)
		keep_slow_span(latency, span, closing);
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct latency *latency = (struct latency *)visitor;
	struct lp_span span;
	enum lp_span_step step = lp_spans_feed(latency->spans, hit, &span);

	if (step)
		estimate_cost(latency, hit);
	if (step & LP_SPAN_CLOSED)
		add_span(latency, &span, hit);
	if (step & LP_SPAN_OPENED)
		note_opening(latency, hit);
	return NULL;
}

void lp_latency_set_probe_cost(struct lp_answer *answer, uint64_t nanoseconds)
{
	struct latency *latency = (struct latency *)answer;

	latency->probe_cost = nanoseconds;
	latency->is_cost_measured = true;
}

static void add_slow_span_text(struct lp_text *out, const struct latency *latency, const struct slow_span *slow)
{
	const struct lp_function *function = slow->opening.stack.entries[0].location->frames[0].function;
	size_t start = out->size;

	lp_text_duration(out, slow->duration);
	lp_align_right(out, start, 9);
	lp_text_add(out, "  ");
	if (latency->common.wall_clock) {
		lp_text_wall_clock(out, slow->start, false);
		lp_text_char(out, ' ');
	}
	lp_text_safef(out, "%s[%d]", slow->opening.comm, slow->tid);
	if (function && is_glob(latency->from))
		lp_text_safef(out, " %s", function->name);
	lp_text_add(out, slow->opening.fields.length ? " " : "");
	lp_fields_text(out, &slow->opening.fields);
	lp_text_char(out, '\n');
	if (slow->opening.stack.was_recorded)
		lp_print_stack_text(out, slow->opening.stack);
}

static void print_text(struct lp_answer *answer, bool is_final, struct lp_text *out)
{
	struct latency *latency = (struct latency *)answer;
	struct lp_span_counts counts = lp_spans_counts(latency->spans);

	trim(latency, latency->options.slowest);
	lp_text_observed(out, "", latency->analysis->observed, "; long spans are the likeliest to be missing\n");
	lp_text_doubt(out, latency->from);
	if (latency->to != latency->from)
		lp_text_doubt(out, latency->to);
	lp_text_safef(out, "%s to %s", latency->from->name, latency->to->name);
	lp_text_printf(out, ": %ju span%s, %ju unpaired", (uintmax_t)answer->count, lp_plural(answer->count),
		       (uintmax_t)counts.unpaired);
	if (counts.cut_short)
		lp_text_printf(out, ", %ju cut short", (uintmax_t)counts.cut_short);
	if (latency->probe_cost) {
		lp_text_add(out, "; the probes add about ");
		lp_text_duration(out, latency->probe_cost);
		lp_text_add(out, " to each");
	}
	lp_text_char(out, '\n');
	lp_chart_text(out, &latency->durations.all);
	lp_breakdown_groups_text(out, &latency->durations);
	lp_text_add(out, latency->slowest.count ? "\nslowest:\n" : "");
	LP_EACH(slow, &latency->slowest)
		add_slow_span_text(out, latency, slow);
	if (!is_final)
		lp_breakdown_recent_text(out, &latency->durations);
}

static void add_slow_span_json(struct lp_text *out, const struct slow_span *slow)
{
	lp_json_open_object(out, NULL);
	lp_json_unsigned(out, "duration", slow->duration);
	lp_json_unsigned(out, "time", slow->start);
	lp_json_signed(out, "pid", slow->pid);
	lp_json_signed(out, "tid", slow->tid);
	lp_json_string(out, "comm", slow->opening.comm);
	lp_value_json(out, "fields", &slow->opening.fields);
	lp_json_open_array(out, "stack");
	for (size_t i = 0; i < slow->opening.stack.count; i++)
		lp_print_json_frames(out, slow->opening.stack.entries[i].location);
	lp_json_close_array(out);
	if (slow->opening.stack.is_cut)
		lp_json_bool(out, "truncated", true);
	lp_json_close_object(out);
}

static void print_json(struct lp_answer *answer, bool is_final, struct lp_text *out)
{
	struct latency *latency = (struct latency *)answer;
	struct lp_span_counts counts = lp_spans_counts(latency->spans);

	trim(latency, latency->options.slowest);
	lp_json_open_object(out, NULL);
	lp_json_string(out, "from", latency->from->name);
	lp_json_string(out, "to", latency->to->name);
	lp_json_unsigned(out, "count", answer->count);
	lp_json_unsigned(out, "unpaired", counts.unpaired);
	lp_json_unsigned(out, "lost", latency->analysis->lost);
	lp_json_bool(out, "lost_exact", !latency->analysis->lost_is_bound);
	lp_json_bool(out, "count_exact", !lp_event_doubt(latency->from) && !lp_event_doubt(latency->to));
	lp_json_double(out, "observed", latency->analysis->observed);
	lp_json_unsigned(out, "cut_short", counts.cut_short);
	lp_chart_json(out, &latency->durations.all);
	lp_breakdown_groups_json(out, &latency->durations);
	if (latency->probe_cost)
		lp_json_unsigned(out, "probe_cost", latency->probe_cost);
	else
		lp_json_null(out, "probe_cost");
	lp_json_bool(out, "probe_cost_measured", latency->is_cost_measured);
	lp_json_open_array(out, "slowest");
	LP_EACH(slow, &latency->slowest)
		add_slow_span_json(out, slow);
	lp_json_close_array(out);
	if (!is_final)
		lp_breakdown_recent_json(out, &latency->durations);
	lp_text_add(out, "}\n");
}

static void destroy(struct lp_answer *answer)
{
	struct latency *latency = (struct latency *)answer;

	trim(latency, 0);
	LP_RELEASE(&latency->slowest);
	lp_breakdown_release(&latency->durations);
	lp_spans_free(latency->spans);
	free(latency);
}

struct lp_answer *lp_latency_new(const struct lp_answer_options *common, const struct lp_latency_options *options)
{
	struct latency *latency = LP_NEW(struct latency);

	*latency = (struct latency){
		.answer = { .visitor = { .begin = begin, .visit = visit, .needs_time_order = true },
			    .print = common->is_json ? print_json : print_text,
			    .destroy = destroy },
		.common = *common,
		.options = *options,
		.durations = { .all.style.is_time = true,
			       .recent.style.is_time = true,
			       .keeps_recent = common->has_intervals },
	};
	return &latency->answer;
}

void lp_latency_warn(struct lp_answer *answer, const struct lp_notices *notices)
{
	struct latency *latency = (struct latency *)answer;
	struct lp_span_counts counts = lp_spans_counts(latency->spans);
	LP_SCOPED(lp_text) cost = { 0 }, median_text = { 0 };

	if (counts.doubtful)
		lp_notice(notices, LP_WARNING,
			  "%ju returns are unpaired: the capture does not say which call each is of\n"
			  "give both points to one `lineprobe record`",
			  (uintmax_t)counts.doubtful);
	if (counts.cut_short)
		lp_notice(notices, LP_WARNING,
			  "left out: %ju call%s last seen at a tail call, whose end is not known\n"
			  "measure the function that it jumps to, or build with -fno-optimize-sibling-calls",
			  (uintmax_t)counts.cut_short, lp_plural(counts.cut_short));
	if (!answer->count)
		return;
	long double median = lp_distribution_percentile(&latency->durations.all.numbers, 50);

	if (!latency->probe_cost || latency->probe_cost * 100.0L < median * NOTABLE_COST_PERCENT)
		return;
	lp_text_duration(&cost, latency->probe_cost);
	lp_text_duration(&median_text, median);
	lp_notice(notices, LP_WARNING,
		  "the probes' own cost, about %s a span, is much of the median of %s\n"
		  "the code itself takes less; measure something longer, such as its caller",
		  lp_text_string(&cost), lp_text_string(&median_text));
}
