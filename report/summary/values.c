/* A summary of values, and its printed forms. */
#include "internal/report/summary.h"

#include "chart.h"
#include "internal/base/json.h"
#include "internal/base/string.h"

#include <math.h>

enum { MAX_NAMES = 1 << 16, NAMES_IN_TEXT = 30, MAX_LABEL_WIDTH = 40, FEW_VALUES = 20 };

void lp_value_summary_add(struct lp_value_summary *summary, const struct lp_value *value)
{
	long double number;

	if (!value || value->kind == LP_VALUE_UNAVAILABLE) {
		summary->unavailable++;
		return;
	}
	bool is_number = lp_value_number(value, &number);

	summary->count++;
	summary->is_address |= value->kind == LP_VALUE_POINTER;
	if (is_number) {
		summary->first = summary->numbers.count ? summary->first : number;
		summary->last = number;
		lp_distribution_add(&summary->numbers, number);
	}
	if (!is_number || value->kind == LP_VALUE_ENUM || value->kind == LP_VALUE_BOOL) {
		summary->named++;
		summary->names.limit = summary->names.limit ?: MAX_NAMES;
		lp_commonest_add(&summary->names, value);
	}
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
		lp_chart_bar(out, sorted.items[i]->count, sorted.items[0]->count, summary->count);
		others -= sorted.items[i]->count;
		lp_text_release(&labels[i]);
	}
	if (others)
		lp_text_printf(out, "  and %ju hits with other values\n", (uintmax_t)others);
}

static void write_address(struct lp_text *out, long double number)
{
	lp_text_add(out, "0x");
	lp_text_hex(out, (uint64_t)fminl(number, UINT64_MAX));
}

struct lp_chart_style lp_value_summary_chart(const struct lp_value_summary *summary, struct lp_summary_style style)
{
	const struct lp_distribution *numbers = &summary->numbers;

	if (style.is_time)
		return (struct lp_chart_style){ .write = lp_text_duration };
	return (struct lp_chart_style){ summary->is_address ? write_address : lp_text_number, style.shows_sums,
					.by_value = numbers->count && !summary->named && !numbers->is_rounded &&
						    numbers->counts.values.count <= FEW_VALUES };
}

void lp_value_summary_text(struct lp_text *out, struct lp_value_summary *summary, struct lp_summary_style style)
{
	lp_text_printf(out, "%ju hit%s", (uintmax_t)summary->count, lp_plural(summary->count));
	if (summary->unavailable)
		lp_text_printf(out, ", and %ju where it is unavailable", (uintmax_t)summary->unavailable);
	lp_text_char(out, '\n');

	/* Numbers without names go in a chart; beside them, names are only NaN and the infinities. */
	if (summary->named < summary->count)
		lp_chart_text(out, &summary->numbers, lp_value_summary_chart(summary, style));
	if (summary->named)
		add_named_bars(out, summary);
}

void lp_value_summary_json(struct lp_text *out, struct lp_value_summary *summary, struct lp_summary_style style)
{
	struct lp_value_counts sorted = lp_commonest_sort(&summary->names);
	uint64_t unlisted = summary->named;

	lp_json_unsigned(out, "count", summary->count);
	lp_json_unsigned(out, "unavailable", summary->unavailable);
	lp_chart_json(out, &summary->numbers, lp_value_summary_chart(summary, style));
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

void lp_value_summary_release(struct lp_value_summary *summary)
{
	lp_distribution_release(&summary->numbers);
	lp_commonest_release(&summary->names);
}
