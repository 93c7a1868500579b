/* Walks a capture and fills one series for each metric and span. */
#include "measure.h"

#include "internal/report/analysis.h"

struct lp_series *lp_series_of(const struct lp_measurements *measurements, const struct lp_metric *metric)
{
	const struct lp_session_file *file = measurements->file;
	const struct lp_file_span *span = lp_file_span_named(file, metric->owner);

	return span ? &measurements->of_spans[span - file->spans.items] : &measurements->of_metrics[metric->index];
}

static struct lp_error *find_event(const struct lp_analysis *analysis, const char *name, const struct lp_event **ret)
{
	LP_EACH(event, &analysis->events) {
		*ret = *event;
		if (strcmp((*ret)->name, name) == 0)
			return NULL;
	}
	return lp_error_new(LP_NOT_FOUND, "it has no probe '%s'", name);
}

static const char *why_inexact(struct lp_measurements *measurements, const struct lp_event *event)
{
	if (!lp_event_doubt(event) ||
	    LP_ANY(probe, &measurements->file->accepted, strcmp(probe->name, event->name) == 0))
		return NULL;
	return lp_arena_format(&measurements->arena,
			       "the count of %s may be inexact: %s; 'accept inexact %s' takes it as it is", event->name,
			       lp_event_doubt(event), event->name);
}

static struct lp_error *start_span(struct lp_measurements *measurements, const struct lp_analysis *analysis,
				   const struct lp_file_span *span, struct lp_series *series)
{
	const struct lp_span_rule *rule = &span->rule;
	const struct lp_event *from = NULL, *to = NULL;

	if (series->spans || series->stepper)
		return NULL;
	if (span->is_of_steps) {
		series->lost = analysis->lost;
		return lp_stepper_new(analysis, (struct lp_step_choice){ .name = rule->from }, &series->stepper);
	}
	LP_TRY(find_event(analysis, rule->from, &from));
	LP_TRY(find_event(analysis, rule->to, &to));
	series->lost = from && to ? from->lost + (to != from ? to->lost : 0) : 0;
	series->inexact = why_inexact(measurements, from) ?: why_inexact(measurements, to);
	return lp_spans_new(analysis, from, to, rule->key, &series->spans);
}

static struct lp_error *start_metric(struct lp_measurements *measurements, const struct lp_analysis *analysis,
				     const struct lp_metric *metric)
{
	const struct lp_file_span *span = lp_file_span_named(measurements->file, metric->owner);
	struct lp_series *series = lp_series_of(measurements, metric);

	if (span)
		return start_span(measurements, analysis, span, series);
	LP_TRY(find_event(analysis, metric->owner, &series->event));
	series->lost = series->event->lost;
	series->inexact = why_inexact(measurements, series->event);
	return NULL;
}

static struct lp_error *begin(struct lp_visitor *visitor, const struct lp_analysis *analysis)
{
	struct lp_measurements *measurements = (struct lp_measurements *)visitor;
	const struct lp_session_file *file = measurements->file;

	measurements->observed = analysis->observed;
	for (size_t i = 0; !measurements->is_baseline && i < file->spans.count; i++)
		LP_TRY(start_span(measurements, analysis, &file->spans.items[i], &measurements->of_spans[i]));
	LP_EACH(metric, &file->metrics)
		if ((*metric)->owner && (!measurements->is_baseline || (*metric)->is_of_baseline))
			LP_TRY(start_metric(measurements, analysis, *metric));
	return NULL;
}

/* NULL where some part of the path is missing. */
static const struct lp_value *find_member(const struct lp_value *value, const char *path)
{
	size_t length = strcspn(path, ".");

	for (size_t i = 0; value->kind == LP_VALUE_STRUCT && i < value->length; i++) {
		const struct lp_value *member = &value->items[i];

		if (member->name && strncmp(member->name, path, length) == 0 && !member->name[length])
			return path[length] ? find_member(member, path + length + 1) : member;
	}
	return NULL;
}

static bool satisfies(const struct lp_value *value, const struct lp_metric *metric)
{
	const struct lp_formula *constant = metric->constant;
	long double number;

	if (constant->kind == LP_FORMULA_NUMBER)
		return lp_value_number(value, &number) &&
		       lp_order_satisfies(lp_number_order(number, constant->number), metric->op);
	if (value->kind == LP_VALUE_BOOL)
		return lp_order_satisfies(strcmp(value->unsigned_number ? "true" : "false", constant->text),
					  metric->op);
	if (value->kind != LP_VALUE_STRING && value->kind != LP_VALUE_ENUM)
		return metric->is_of_enum && metric->op == LP_OP_NOT_EQUAL; /* a number that no enumerator has */
	bool is_equal = !value->is_cut && value->text && value->length == strlen(constant->text) &&
			memcmp(value->text, constant->text, value->length) == 0;

	return lp_order_satisfies(!is_equal, metric->op);
}

static struct lp_verdict_side side_of_value(struct lp_arena *arena, const struct lp_value *value)
{
	LP_SCOPED(lp_text) text = { 0 }, json = { 0 };

	lp_value_text(&text, value);
	lp_value_json(&json, NULL, value);
	return (struct lp_verdict_side){ lp_arena_strdup(arena, lp_text_string(&text)),
					 lp_arena_strdup(arena, lp_text_string(&json)) };
}

static void add_value(struct lp_arena *arena, const struct lp_metric *metric, struct lp_series *series,
		      const struct lp_value *value)
{
	lp_value_summary_add(&series->values, value);
	if (metric->statistic == LP_STATISTIC_EACH && value && value->kind != LP_VALUE_UNAVAILABLE &&
	    !satisfies(value, metric) && !series->offences++)
		series->first_offence = side_of_value(arena, value);
}

static void add_duration(struct lp_series *series, uint64_t duration)
{
	lp_value_summary_add(&series->values, &(struct lp_value){ LP_VALUE_UNSIGNED, .unsigned_number = duration });
}

/* A call that did not return counts, but has no duration. */
static void feed_steps(struct lp_series *series, struct lp_hit *hit)
{
	lp_stepper_feed(series->stepper, hit);
	for (struct lp_stepped_call *call; (call = lp_stepper_next(series->stepper)); lp_stepped_call_free(call)) {
		if (call->end == LP_CALL_RETURNED) {
			add_duration(series, call->duration);
		} else {
			series->values.count++;
			series->span_counts.unpaired++;
		}
	}
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct lp_measurements *measurements = (struct lp_measurements *)visitor;
	const struct lp_session_file *file = measurements->file;

	for (size_t i = 0; i < file->metrics.count; i++) {
		const struct lp_metric *metric = file->metrics.items[i];
		struct lp_series *series = &measurements->of_metrics[i];

		if (series->event == hit->event && metric->field)
			add_value(&measurements->arena, metric, series, find_member(lp_hit_fields(hit), metric->field));
		else if (series->event == hit->event)
			series->values.count++;
	}
	for (size_t i = 0; i < file->spans.count; i++) {
		struct lp_series *series = &measurements->of_spans[i];
		struct lp_span closed;

		if (series->spans && lp_spans_feed(series->spans, hit, &closed) & LP_SPAN_CLOSED)
			add_duration(series, closed.duration);
		if (series->stepper)
			feed_steps(series, hit);
	}
	return NULL;
}

static struct lp_error *walk(struct lp_measurements *measurements, const char *capture,
			     const struct lp_notices *notices)
{
	LP_SCOPED(lp_analysis) *analysis = NULL;

	LP_TRY(lp_analysis_open(&(struct lp_strings){ &capture, 1, 1 },
				&(struct lp_analysis_options){ .notices = notices }, &analysis));
	struct lp_error *err = lp_analysis_walk(analysis, &measurements->visitor);

	for (size_t i = 0; i < measurements->file->spans.count; i++) {
		struct lp_series *series = &measurements->of_spans[i];

		if (series->spans) {
			series->span_counts = lp_spans_counts(series->spans);
			lp_spans_free(LP_TAKE(series->spans));
		}
		if (series->stepper) {
			feed_steps(series, NULL);
			series->undecided_calls = lp_stepper_undecided(series->stepper);
			series->span_counts.unpaired += series->undecided_calls;
			lp_stepper_free(LP_TAKE(series->stepper));
		}
	}
	return err;
}

struct lp_error *lp_measure(const struct lp_session_file *file, const char *capture, bool is_baseline,
			    const struct lp_notices *notices, struct lp_measurements **ret)
{
	LP_SCOPED(lp_measurements) *measurements = LP_NEW(struct lp_measurements);

	*measurements = (struct lp_measurements){
		.visitor = { .begin = begin, .visit = visit, .needs_time_order = true },
		.file = file,
		.is_baseline = is_baseline,
		.of_metrics = lp_alloc(file->metrics.count + 1, sizeof(struct lp_series)),
		.of_spans = lp_alloc(file->spans.count + 1, sizeof(struct lp_series)),
	};
	LP_TRY(walk(measurements, capture, notices));
	*ret = LP_TAKE(measurements);
	return NULL;
}

void lp_measurements_free(struct lp_measurements *measurements)
{
	if (!measurements)
		return;
	for (size_t i = 0; i < measurements->file->metrics.count; i++)
		lp_value_summary_release(&measurements->of_metrics[i].values);
	for (size_t i = 0; i < measurements->file->spans.count; i++)
		lp_value_summary_release(&measurements->of_spans[i].values);
	free(measurements->of_metrics);
	free(measurements->of_spans);
	lp_arena_release(&measurements->arena);
	free(measurements);
}
