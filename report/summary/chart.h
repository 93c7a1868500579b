/* A distribution, as text with a bar chart and as JSON. */
#pragma once

#include "internal/report/summary.h"

struct lp_chart_style {
	void (*write)(struct lp_text *out, long double number);
	bool shows_sums;
	bool by_value; /* a bar for each number, in place of buckets */
};

struct lp_chart_style lp_value_summary_chart(const struct lp_value_summary *summary, struct lp_summary_style style);

/* "  min 1  p50 2 ...", with no newline. Like the next, it adds nothing for an empty distribution. */
void lp_chart_statistics(struct lp_text *out, struct lp_distribution *distribution, struct lp_chart_style style);

/* A line of statistics, then the bars. */
void lp_chart_text(struct lp_text *out, struct lp_distribution *distribution, struct lp_chart_style style);

/* "  amount  percent  bar\n", where the longest bar is that of `most`. */
void lp_chart_bar(struct lp_text *out, long double amount, long double most, long double total);

/* The members min, max, mean, sum, p50, p90, p99, exact and buckets; and values, if the style is by value. */
void lp_chart_json(struct lp_text *out, struct lp_distribution *distribution, struct lp_chart_style style);
