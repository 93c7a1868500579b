/* The HTML view's own pass over the hits: values by field and by line, and hits by thread and time. */
#include "html.h"

enum { VALUES_OF_FIELD = 4096, VALUES_OF_LINE = 256, REASONS = 16 };

static bool is_quantity(const struct lp_value *value)
{
	return !value->is_hex &&
	       (value->kind == LP_VALUE_SIGNED || value->kind == LP_VALUE_UNSIGNED || value->kind == LP_VALUE_FLOAT);
}

static void add_to_field(struct lp_map *fields, const struct lp_value *value)
{
	struct lp_field_survey *field = lp_map_insert(fields, value->name, strlen(value->name), NULL);
	long double number;

	if (!field->hits++) {
		field->name = lp_map_key(fields, field, NULL);
		field->values.limit = VALUES_OF_FIELD;
		field->reasons.limit = REASONS;
		field->numbers = LP_NEW(struct lp_distribution);
	}
	if (value->kind == LP_VALUE_UNAVAILABLE) {
		field->unavailable++;
		lp_commonest_add(&field->reasons, value);
		return;
	}
	bool is_number = is_quantity(value) && lp_value_number(value, &number);

	if (is_number)
		lp_distribution_add(field->numbers, number);
	lp_commonest_add(&field->values, value);
}

static void add_to_line(struct lp_survey *survey, const struct lp_frame *frame, const struct lp_value *fields)
{
	struct lp_line_key key = { frame->file, frame->line };
	struct lp_map *line = lp_map_insert(&survey->lines, &key, sizeof(key), NULL);

	line->value_size = sizeof(struct lp_commonest);
	for (const struct lp_value *value = fields->items; value && value < fields->items + fields->length; value++) {
		struct lp_commonest *values = lp_map_insert(line, value->name, strlen(value->name), NULL);

		values->limit = VALUES_OF_LINE;
		lp_commonest_add(values, value);
	}
}

static uint64_t *first_time_on(struct lp_survey *survey, const char *host)
{
	const char *name = host ?: "[unknown]"; /* as its hits have it */
	bool is_new;
	uint64_t *first = lp_map_insert(&survey->first_times, name, strlen(name), &is_new);

	if (is_new)
		*first = UINT64_MAX;
	return first;
}

static void add_to_thread(struct lp_survey *survey, const struct lp_hit *hit)
{
	struct {
		const char *host;
		int32_t pid, tid;
	} key = { hit->host, hit->pid, hit->tid };
	struct lp_thread_survey *thread = lp_map_insert(&survey->threads, &key, sizeof(key), NULL);

	if (!thread->hits++)
		thread->first_time = *first_time_on(survey, hit->host);
	uint64_t slice = (hit->time - thread->first_time) / (survey->duration / LP_TIME_SLICES + 1);

	thread->comm = hit->comm;
	thread->host = hit->host;
	thread->pid = hit->pid;
	thread->tid = hit->tid;
	if (hit->event->sample_type & PERF_SAMPLE_TIME && slice < LP_TIME_SLICES)
		thread->slices[slice]++;
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct lp_survey *survey = (struct lp_survey *)visitor;
	const struct lp_value *fields = lp_hit_fields(hit);

	add_to_thread(survey, hit);
	if (!fields->length)
		return NULL;
	for (size_t i = 0; i < fields->length; i++)
		add_to_field(&survey->events.items[hit->event->index], &fields->items[i]);

	const struct lp_frame *frame = &lp_hit_location(hit)->frames[0];

	if (frame->file)
		add_to_line(survey, frame, fields);
	return NULL;
}

static void find_time_range(struct lp_survey *survey, const struct lp_analysis *analysis)
{
	size_t count = lp_analysis_capture_count(analysis);

	for (size_t i = 0; i < count; i++) {
		const struct lp_capture *capture = lp_analysis_capture(analysis, i);
		uint64_t *first = first_time_on(survey, capture->header.host);

		if (capture->last_time)
			*first = LP_MIN(*first, capture->first_time);
	}
	for (size_t i = 0; i < count; i++) {
		const struct lp_capture *capture = lp_analysis_capture(analysis, i);
		uint64_t first = *first_time_on(survey, capture->header.host);

		if (capture->last_time > first)
			survey->duration = LP_MAX(survey->duration, capture->last_time - first);
	}
}

struct lp_error *lp_survey_take(struct lp_survey *survey, const struct lp_table *table)
{
	survey->visitor = (struct lp_visitor){ .visit = visit, .needs_time_order = true };
	survey->first_times = LP_MAP_OF(uint64_t);
	survey->lines = LP_MAP_OF(struct lp_map);
	survey->threads = LP_MAP_OF(struct lp_thread_survey);
	for (size_t i = 0; i < table->events.count; i++)
		LP_PUSH(&survey->events, LP_MAP_OF(struct lp_field_survey));
	find_time_range(survey, table->analysis);
	return lp_analysis_walk(table->analysis, &survey->visitor);
}

static void release_fields(struct lp_map *fields)
{
	LP_EACH(item, &fields->values) {
		struct lp_field_survey *field = *item;

		lp_commonest_release(&field->values);
		lp_commonest_release(&field->reasons);
		lp_distribution_release(field->numbers);
		free(field->numbers);
	}
	lp_map_release(fields);
}

void lp_survey_release(struct lp_survey *survey)
{
	LP_EACH(fields, &survey->events)
		release_fields(fields);
	LP_RELEASE(&survey->events);
	LP_EACH(item, &survey->lines.values) {
		struct lp_map *line = *item;

		LP_EACH(values, &line->values)
			lp_commonest_release(*values);
		lp_map_release(line);
	}
	lp_map_release(&survey->lines);
	lp_map_release(&survey->threads);
	lp_map_release(&survey->first_times);
}
