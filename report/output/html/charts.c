/* The data of the HTML view's charts: a histogram for each field, and a timeline for each thread. */
#include "html.h"

#include "internal/base/json.h"

enum { SHOWN_VALUES = 8, SHOWN_REASONS = 3, SHOWN_THREADS = 64 };

void lp_html_commonest(struct lp_text *out, const char *key, struct lp_commonest *commonest, size_t limit)
{
	struct lp_value_counts sorted = lp_commonest_sort(commonest);
	LP_SCOPED(lp_text) text = { 0 };

	lp_json_open_object(out, key);
	lp_json_bool(out, "more", sorted.count > limit);
	lp_json_open_array(out, "values");
	for (size_t i = 0; i < LP_MIN(sorted.count, limit); i++) {
		lp_json_open_object(out, NULL);
		lp_value_text(&text, &sorted.items[i]->value);
		lp_html_take_text(out, "text", &text);
		lp_json_unsigned(out, "hits", sorted.items[i]->count);
		lp_json_bool(out, "exact", sorted.items[i]->is_exact);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
}

/* As text, since JavaScript would round a 64-bit integer. */
static void add_number(struct lp_text *out, const char *key, long double number)
{
	lp_json_key(out, key);
	lp_text_char(out, '"');
	lp_text_number(out, number);
	lp_text_char(out, '"');
}

static void add_distribution(struct lp_text *out, struct lp_distribution *numbers)
{
	LP_SCOPED_FREE struct lp_buckets buckets = { 0 };

	lp_json_open_object(out, "numbers");
	add_number(out, "min", numbers->min);
	add_number(out, "p50", lp_distribution_percentile(numbers, 50));
	add_number(out, "p99", lp_distribution_percentile(numbers, 99));
	add_number(out, "max", numbers->max);
	lp_distribution_buckets(numbers, &buckets);
	lp_json_open_array(out, "buckets");
	LP_EACH(bucket, &buckets) {
		lp_json_open_object(out, NULL);
		add_number(out, "from", bucket->from);
		add_number(out, "to", bucket->to);
		lp_json_unsigned(out, "hits", bucket->count);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
}

void lp_html_fields(struct lp_text *out, struct lp_map *fields)
{
	lp_json_open_array(out, "fields");
	LP_EACH(item, &fields->values) {
		struct lp_field_survey *field = *item;

		lp_json_open_object(out, NULL);
		lp_html_string(out, "name", field->name);
		lp_json_unsigned(out, "hits", field->hits);
		lp_json_unsigned(out, "unavailable", field->unavailable);
		lp_html_commonest(out, "reasons", &field->reasons, SHOWN_REASONS);
		lp_html_commonest(out, "commonest", &field->values, SHOWN_VALUES);
		if (field->numbers->count)
			add_distribution(out, field->numbers);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}

static int busiest_first(const void *first, const void *second)
{
	const struct lp_thread_survey *a = *(void *const *)first, *b = *(void *const *)second;

	return LP_COMPARE(b->hits, a->hits) ?: LP_COMPARE(a->tid, b->tid) ?: strcmp(a->host ?: "", b->host ?: "");
}

static void add_thread(struct lp_text *out, const char *key, const struct lp_thread_survey *thread)
{
	lp_json_open_object(out, key);
	lp_html_string(out, "comm", thread->comm);
	lp_html_string(out, "host", thread->host);
	lp_json_signed(out, "tid", thread->tid);
	lp_json_unsigned(out, "hits", thread->hits);
	lp_json_open_array(out, "slices");
	for (size_t i = 0; i < LP_TIME_SLICES; i++)
		lp_json_unsigned(out, NULL, thread->slices[i]);
	lp_json_close_array(out);
	lp_json_close_object(out);
}

void lp_html_timeline(struct lp_text *out, struct lp_survey *survey)
{
	struct lp_thread_survey others = { 0 };

	LP_SORT(&survey->threads.values, busiest_first);
	lp_json_open_object(out, "timeline");
	lp_json_unsigned(out, "duration", survey->duration);
	lp_json_unsigned(out, "threadCount", survey->threads.values.count);
	lp_json_open_array(out, "threads");
	for (size_t i = 0; i < survey->threads.values.count; i++) {
		const struct lp_thread_survey *thread = survey->threads.values.items[i];

		if (i < SHOWN_THREADS) {
			add_thread(out, NULL, thread);
			continue;
		}
		others.hits += thread->hits;
		for (size_t slice = 0; slice < LP_TIME_SLICES; slice++)
			others.slices[slice] += thread->slices[slice];
	}
	lp_json_close_array(out);
	if (others.hits)
		add_thread(out, "others", &others);
	lp_json_close_object(out);
}
