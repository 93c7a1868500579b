/* A distribution, as text with a bar chart and as JSON. */
#include "chart.h"

#include "internal/base/json.h"

#include <math.h>

enum { BAR_WIDTH = 40, LONGEST_EMPTY_RUN = 2 };

static const struct percentile {
	const char *name;
	double percent;
} percentiles[] = { { "min", 0 }, { "p50", 50 }, { "p90", 90 }, { "p99", 99 }, { "max", 100 } };

void lp_chart_bar(struct lp_text *out, uint64_t count, uint64_t most, uint64_t total)
{
	lp_text_printf(out, " %10ju %5.1f%%%s", (uintmax_t)count, 100.0 * (double)count / (double)total,
		       count ? "  " : "");
	lp_text_repeat(out, '#', (size_t)ceil(BAR_WIDTH * (double)count / (double)most));
	lp_text_char(out, '\n');
}

static char *label_of(const struct lp_bucket *bucket, bool has_fractions, lp_number_writer *write)
{
	LP_SCOPED(lp_text) label = { 0 };
	bool is_single = !has_fractions && bucket->to == bucket->from + 1;

	lp_text_add(&label, is_single ? "" : "[");
	write(&label, bucket->from);
	if (!is_single) {
		lp_text_add(&label, ", ");
		write(&label, bucket->to);
		lp_text_char(&label, ')');
	}
	return lp_text_take(&label);
}

static size_t empty_run_at(const struct lp_buckets *buckets, size_t first)
{
	size_t end = first;

	while (end < buckets->count && !buckets->items[end].count)
		end++;
	return end - first;
}

static void add_bars(struct lp_text *out, struct lp_distribution *distribution, lp_number_writer *write)
{
	LP_SCOPED_FREE struct lp_buckets buckets = { 0 };
	uint64_t most = 0;
	int width = 0;

	lp_distribution_buckets(distribution, &buckets);
	LP_EACH(bucket, &buckets) {
		LP_SCOPED_FREE char *label = label_of(bucket, distribution->has_fractions, write);

		width = LP_MAX(width, (int)strlen(label));
		most = LP_MAX(most, bucket->count);
	}
	for (size_t i = 0; i < buckets.count; i++) {
		LP_SCOPED_FREE char *label = label_of(&buckets.items[i], distribution->has_fractions, write);
		size_t empty = empty_run_at(&buckets, i);

		if (empty > LONGEST_EMPTY_RUN) {
			lp_text_printf(out, "  %*s\n", width, "...");
			i += empty - 1;
		} else {
			lp_text_printf(out, "  %*s", width, label);
			lp_chart_bar(out, buckets.items[i].count, most, distribution->count);
		}
	}
}

void lp_chart_text(struct lp_text *out, struct lp_distribution *distribution, lp_number_writer *write)
{
	if (!distribution->count)
		return;
	long double mean = distribution->sum / distribution->count;

	for (size_t i = 0; i < LP_COUNT(percentiles); i++) {
		lp_text_printf(out, "  %s ", percentiles[i].name);
		write(out, lp_distribution_percentile(distribution, percentiles[i].percent));
	}
	lp_text_add(out, "  mean ");
	write(out, fabsl(mean) < 1 ? mean : roundl(mean * 100) / 100);
	lp_text_add(out, distribution->is_rounded ? "  (percentiles within 0.05%)\n\n" : "\n\n");
	add_bars(out, distribution, write);
}

static void add_number(struct lp_text *out, const char *key, long double number)
{
	lp_json_key(out, key);
	lp_text_number(out, number);
}

void lp_chart_json(struct lp_text *out, struct lp_distribution *distribution)
{
	LP_SCOPED_FREE struct lp_buckets buckets = { 0 };

	for (size_t i = 0; i < LP_COUNT(percentiles); i++) {
		if (distribution->count)
			add_number(out, percentiles[i].name,
				   lp_distribution_percentile(distribution, percentiles[i].percent));
		else
			lp_json_null(out, percentiles[i].name);
	}
	if (distribution->count)
		add_number(out, "mean", distribution->sum / distribution->count);
	else
		lp_json_null(out, "mean");
	lp_json_bool(out, "exact", !distribution->is_rounded);
	lp_distribution_buckets(distribution, &buckets);
	lp_json_open_array(out, "buckets");
	LP_EACH(bucket, &buckets) {
		lp_json_open_object(out, NULL);
		add_number(out, "from", bucket->from);
		add_number(out, "to", bucket->to);
		lp_json_unsigned(out, "count", bucket->count);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}
