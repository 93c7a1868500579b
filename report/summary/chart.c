/* A distribution, as text with a bar chart and as JSON. */
#include "chart.h"

#include "internal/base/json.h"

#include <math.h>

enum { BAR_WIDTH = 40, LONGEST_EMPTY_RUN = 2 };

static const struct percentile {
	const char *name;
	double percent;
} percentiles[] = { { "min", 0 }, { "p50", 50 }, { "p90", 90 }, { "p99", 99 }, { "max", 100 } };

void lp_chart_bar(struct lp_text *out, long double amount, long double most, long double total)
{
	LP_SCOPED(lp_text) figure = { 0 };
	double size = (double)fabsl(amount);

	lp_text_number(&figure, amount);
	lp_text_printf(out, " %10s %5.1f%%%s", lp_text_string(&figure), size > 0 ? 100 * size / (double)total : 0,
		       size > 0 ? "  " : "");
	lp_text_repeat(out, '#', size > 0 ? (size_t)ceill(BAR_WIDTH * fabsl(amount) / most) : 0);
	lp_text_char(out, '\n');
}

static char *label_of(const struct lp_bucket *bucket, bool has_fractions, struct lp_chart_style style)
{
	LP_SCOPED(lp_text) label = { 0 };
	bool is_single = style.by_value || (!has_fractions && bucket->to == bucket->from + 1);

	lp_text_add(&label, is_single ? "" : "[");
	style.write(&label, bucket->from);
	if (!is_single) {
		lp_text_add(&label, ", ");
		style.write(&label, bucket->to);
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

static long double amount_of(const struct lp_bucket *bucket, struct lp_chart_style style)
{
	return style.shows_sums ? bucket->sum : bucket->count;
}

static void add_bars(struct lp_text *out, struct lp_distribution *distribution, struct lp_chart_style style)
{
	LP_SCOPED_FREE struct lp_buckets buckets = { 0 };
	long double most = 0, total = 0;
	int width = 0;

	(style.by_value ? lp_distribution_values : lp_distribution_buckets)(distribution, &buckets);
	LP_EACH(bucket, &buckets) {
		LP_SCOPED_FREE char *label = label_of(bucket, distribution->has_fractions, style);

		width = LP_MAX(width, (int)strlen(label));
		most = fmaxl(most, fabsl(amount_of(bucket, style)));
		total += fabsl(amount_of(bucket, style));
	}
	for (size_t i = 0; i < buckets.count; i++) {
		LP_SCOPED_FREE char *label = label_of(&buckets.items[i], distribution->has_fractions, style);
		size_t empty = empty_run_at(&buckets, i);

		if (empty > LONGEST_EMPTY_RUN) {
			lp_text_printf(out, "  %*s\n", width, "...");
			i += empty - 1;
		} else {
			lp_text_printf(out, "  %*s", width, label);
			lp_chart_bar(out, amount_of(&buckets.items[i], style), most, total);
		}
	}
}

void lp_chart_statistics(struct lp_text *out, struct lp_distribution *distribution, struct lp_chart_style style)
{
	if (!distribution->count)
		return;
	long double mean = distribution->sum / distribution->count;

	for (size_t i = 0; i < LP_COUNT(percentiles); i++) {
		lp_text_printf(out, "  %s ", percentiles[i].name);
		style.write(out, lp_distribution_percentile(distribution, percentiles[i].percent));
	}
	lp_text_add(out, "  mean ");
	style.write(out, fabsl(mean) < 1 ? mean : roundl(mean * 100) / 100);
	if (style.shows_sums) {
		lp_text_add(out, "  sum ");
		style.write(out, distribution->sum);
	}
	lp_text_add(out, distribution->is_rounded ? "  (percentiles within 0.05%)" : "");
}

void lp_chart_text(struct lp_text *out, struct lp_distribution *distribution, struct lp_chart_style style)
{
	if (!distribution->count)
		return;
	lp_chart_statistics(out, distribution, style);
	lp_text_add(out, "\n\n");
	add_bars(out, distribution, style);
}

static void add_number(struct lp_text *out, const char *key, long double number)
{
	lp_json_key(out, key);
	lp_text_number(out, number);
}

static int commonest_first(const void *first, const void *second)
{
	const struct lp_bucket *a = first, *b = second;

	return LP_COMPARE(b->count, a->count) ?: LP_COMPARE(a->from, b->from);
}

static void add_rows(struct lp_text *out, struct lp_distribution *distribution, bool by_value, bool shows_sums)
{
	LP_SCOPED_FREE struct lp_buckets buckets = { 0 };

	(by_value ? lp_distribution_values : lp_distribution_buckets)(distribution, &buckets);
	if (by_value)
		LP_SORT(&buckets, commonest_first);
	lp_json_open_array(out, by_value ? "values" : "buckets");
	LP_EACH(bucket, &buckets) {
		lp_json_open_object(out, NULL);
		add_number(out, by_value ? "value" : "from", bucket->from);
		if (!by_value)
			add_number(out, "to", bucket->to);
		lp_json_unsigned(out, "count", bucket->count);
		if (shows_sums)
			add_number(out, "sum", bucket->sum);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}

void lp_chart_json(struct lp_text *out, struct lp_distribution *distribution, struct lp_chart_style style)
{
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
	add_number(out, "sum", distribution->sum);
	lp_json_bool(out, "exact", !distribution->is_rounded);
	add_rows(out, distribution, false, style.shows_sums);
	if (style.by_value)
		add_rows(out, distribution, true, style.shows_sums);
}
