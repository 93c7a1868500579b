/* A distribution, as text with a bar chart and as JSON. */
#pragma once

#include "internal/report/distribution.h"

typedef void lp_number_writer(struct lp_text *out, long double number);

/* A line of statistics, then a bar for each bucket. Nothing for an empty distribution. */
void lp_chart_text(struct lp_text *out, struct lp_distribution *distribution, lp_number_writer *write);

/* "  count  percent  bar\n", where the longest bar is that of `most`. */
void lp_chart_bar(struct lp_text *out, uint64_t count, uint64_t most, uint64_t total);

/* The members min, max, mean, p50, p90, p99, exact and buckets. */
void lp_chart_json(struct lp_text *out, struct lp_distribution *distribution);
