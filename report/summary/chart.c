/* A summary of values, as text with bar charts and as JSON. */
#include "internal/report/summary.h"

#include "internal/base/json.h"
#include "internal/base/string.h"

#include <math.h>

enum { BAR_WIDTH = 40, LONGEST_EMPTY_RUN = 2, NAMES_IN_TEXT = 30, MAX_LABEL_WIDTH = 40, FEW_VALUES = 20 };

static const struct percentile {
	const char *name;
	double percent;
} percentiles[] = { { "min", 0 }, { "p50", 50 }, { "p90", 90 }, { "p99", 99 }, { "max", 100 } };

static void add_figure(struct lp_text *out, const struct lp_value_summary *summary, long double number)
{
	if (summary->style.is_time)
		lp_text_duration(out, number);
	else if (summary->is_address)
		lp_text_printf(out, "0x%jx", (uintmax_t)fminl(number, UINT64_MAX));
	else
		lp_text_number(out, number);
}

/* Then each number has a bar, in place of buckets. */
static bool has_few_values(const struct lp_value_summary *summary)
{
	const struct lp_distribution *numbers = &summary->numbers;

	return numbers->count && !summary->style.is_time && !summary->named && !numbers->is_rounded &&
	       numbers->counts.values.count <= FEW_VALUES;
}

/* "  amount  percent  bar\n", where the longest bar is that of `most`. */
static void add_bar(struct lp_text *out, long double amount, long double most, long double total)
{
	LP_SCOPED(lp_text) figure = { 0 };
	double size = (double)fabsl(amount);

	lp_text_number(&figure, amount);
	lp_text_printf(out, " %10s %5.1f%%%s", lp_text_string(&figure), size > 0 ? 100 * size / (double)total : 0,
		       size > 0 ? "  " : "");
	lp_text_repeat(out, '#', size > 0 ? (size_t)ceill(BAR_WIDTH * fabsl(amount) / most) : 0);
	lp_text_char(out, '\n');
}

static char *label_of(const struct lp_bucket *bucket, const struct lp_value_summary *summary)
{
	LP_SCOPED(lp_text) label = { 0 };
	bool is_single = has_few_values(summary) || (!summary->numbers.has_fractions && bucket->to == bucket->from + 1);

	lp_text_add(&label, is_single ? "" : "[");
	add_figure(&label, summary, bucket->from);
	if (!is_single) {
		lp_text_add(&label, ", ");
		add_figure(&label, summary, bucket->to);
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

static long double amount_of(const struct lp_bucket *bucket, const struct lp_value_summary *summary)
{
	return summary->style.shows_sums ? bucket->sum : bucket->count;
}

static void add_bars(struct lp_text *out, struct lp_value_summary *summary)
{
	LP_SCOPED_FREE struct lp_buckets buckets = { 0 };
	long double most = 0, total = 0;
	int width = 0;

	(has_few_values(summary) ? lp_distribution_values : lp_distribution_buckets)(&summary->numbers, &buckets);
	LP_EACH(bucket, &buckets) {
		LP_SCOPED_FREE char *label = label_of(bucket, summary);

		width = LP_MAX(width, (int)strlen(label));
		most = fmaxl(most, fabsl(amount_of(bucket, summary)));
		total += fabsl(amount_of(bucket, summary));
	}
	for (size_t i = 0; i < buckets.count; i++) {
		LP_SCOPED_FREE char *label = label_of(&buckets.items[i], summary);
		size_t empty = empty_run_at(&buckets, i);

		if (empty > LONGEST_EMPTY_RUN) {
			lp_text_printf(out, "  %*s\n", width, "...");
			i += empty - 1;
		} else {
			lp_text_printf(out, "  %*s", width, label);
			add_bar(out, amount_of(&buckets.items[i], summary), most, total);
		}
	}
}

void lp_chart_statistics(struct lp_text *out, struct lp_value_summary *summary)
{
	if (!summary->numbers.count)
		return;
	long double mean = summary->numbers.sum / summary->numbers.count;

	for (size_t i = 0; i < LP_COUNT(percentiles); i++) {
		lp_text_printf(out, "  %s ", percentiles[i].name);
		add_figure(out, summary, lp_distribution_percentile(&summary->numbers, percentiles[i].percent));
	}
	lp_text_add(out, "  mean ");
	add_figure(out, summary, fabsl(mean) < 1 ? mean : roundl(mean * 100) / 100);
	if (summary->style.shows_sums) {
		lp_text_add(out, "  sum ");
		add_figure(out, summary, summary->numbers.sum);
	}
	lp_text_add(out, summary->numbers.is_rounded ? "  (percentiles within 0.05%)" : "");
}

void lp_chart_text(struct lp_text *out, struct lp_value_summary *summary)
{
	if (!summary->numbers.count)
		return;
	lp_chart_statistics(out, summary);
	lp_text_add(out, "\n\n");
	add_bars(out, summary);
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

static void add_rows(struct lp_text *out, struct lp_value_summary *summary, bool by_value)
{
	LP_SCOPED_FREE struct lp_buckets buckets = { 0 };

	(by_value ? lp_distribution_values : lp_distribution_buckets)(&summary->numbers, &buckets);
	if (by_value)
		LP_SORT(&buckets, commonest_first);
	lp_json_open_array(out, by_value ? "values" : "buckets");
	LP_EACH(bucket, &buckets) {
		lp_json_open_object(out, NULL);
		add_number(out, by_value ? "value" : "from", bucket->from);
		if (!by_value)
			add_number(out, "to", bucket->to);
		lp_json_unsigned(out, "count", bucket->count);
		if (summary->style.shows_sums)
			add_number(out, "sum", bucket->sum);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}

void lp_chart_json(struct lp_text *out, struct lp_value_summary *summary)
{
	for (size_t i = 0; i < LP_COUNT(percentiles); i++) {
		if (summary->numbers.count)
			add_number(out, percentiles[i].name,
				   lp_distribution_percentile(&summary->numbers, percentiles[i].percent));
		else
			lp_json_null(out, percentiles[i].name);
	}
	if (summary->numbers.count)
		add_number(out, "mean", summary->numbers.sum / summary->numbers.count);
	else
		lp_json_null(out, "mean");
	add_number(out, "sum", summary->numbers.sum);
	lp_json_bool(out, "exact", !summary->numbers.is_rounded);
	add_rows(out, summary, false);
	if (has_few_values(summary))
		add_rows(out, summary, true);
}

static void add_named_bars(struct lp_text *out, struct lp_value_summary *summary)
{
	struct lp_value_counts sorted = lp_commonest_sort(&summary->names);
	struct lp_text labels[NAMES_IN_TEXT] = { 0 };
	uint64_t others = summary->named;
	size_t width = 0, shown = LP_MIN(sorted.count, LP_COUNT(labels));

	for (size_t i = 0; i < shown; i++) {
		lp_value_text(&labels[i], &sorted.items[i]->value);
		lp_text_add(&labels[i], sorted.items[i]->is_exact ? "" : " (at least)");
		width = LP_MAX(width, LP_MIN(labels[i].size, (size_t)MAX_LABEL_WIDTH));
	}
	lp_text_char(out, '\n');
	for (size_t i = 0; i < shown; i++) {
		lp_text_printf(out, "  %-*s", (int)width, lp_text_string(&labels[i]));
		add_bar(out, sorted.items[i]->count, sorted.items[0]->count, summary->count);
		others -= sorted.items[i]->count;
		lp_text_release(&labels[i]);
	}
	if (others)
		lp_text_printf(out, "  and %ju hits with other values\n", (uintmax_t)others);
}

void lp_value_summary_text(struct lp_text *out, struct lp_value_summary *summary)
{
	lp_text_printf(out, "%ju hit%s", (uintmax_t)summary->count, lp_plural(summary->count));
	if (summary->unavailable)
		lp_text_printf(out, ", and %ju where it is unavailable", (uintmax_t)summary->unavailable);
	lp_text_char(out, '\n');

	/* Numbers without names go in a chart; beside them, names are only NaN and the infinities. */
	if (summary->named < summary->count)
		lp_chart_text(out, summary);
	if (summary->named)
		add_named_bars(out, summary);
}

void lp_value_summary_json(struct lp_text *out, struct lp_value_summary *summary)
{
	struct lp_value_counts sorted = lp_commonest_sort(&summary->names);
	uint64_t unlisted = summary->named;

	lp_json_unsigned(out, "count", summary->count);
	lp_json_unsigned(out, "unavailable", summary->unavailable);
	lp_chart_json(out, summary);
	if (!sorted.count)
		return;
	lp_json_open_array(out, "values");
	for (size_t i = 0; i < sorted.count; i++) {
		lp_json_open_object(out, NULL);
		lp_value_json(out, "value", &sorted.items[i]->value);
		lp_json_unsigned(out, "count", sorted.items[i]->count);
		if (!sorted.items[i]->is_exact)
			lp_json_bool(out, "exact", false);
		unlisted -= sorted.items[i]->count;
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_unsigned(out, "unlisted", unlisted);
}
