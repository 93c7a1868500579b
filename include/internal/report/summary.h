/* What is known of some values, in bounded memory: for `hist`, `latency`, expectations and the web page. */
#pragma once

#include "internal/report/commonest.h"
#include "internal/report/distribution.h"

struct lp_summary_style {
	bool is_time;	 /* the numbers are nanoseconds */
	bool shows_sums; /* each bar is the sum of its numbers, and not their count */
};

/* A zeroed one is empty. */
struct lp_value_summary {
	struct lp_summary_style style; /* of its printed forms */
	uint64_t count, unavailable;   /* values, and hits that had none */
	struct lp_distribution numbers;
	lp_stored_number first, last; /* of the numbers */
	bool is_address;
	uint64_t named;		   /* the values that are no plain numbers: text, enums, booleans, structs and NaN */
	struct lp_commonest names; /* counts those; set its limit first for other than the default */
};

void lp_value_summary_add(struct lp_value_summary *summary, const struct lp_value *value); /* NULL is unavailable */
void lp_value_summary_release(struct lp_value_summary *summary);
LP_DEFINE_SCOPED_VALUE(lp_value_summary)

/* The text starts at "N hits", and the JSON is members. */
void lp_value_summary_text(struct lp_text *out, struct lp_value_summary *summary);
void lp_value_summary_json(struct lp_text *out, struct lp_value_summary *summary);

/* Its numbers alone. The first has no newline, the second has that line and the bars, and both are empty without any.
 */
void lp_chart_statistics(struct lp_text *out, struct lp_value_summary *summary);
void lp_chart_text(struct lp_text *out, struct lp_value_summary *summary);
void lp_chart_json(struct lp_text *out, struct lp_value_summary *summary);
