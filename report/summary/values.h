/* What `hist` knows of one field's values: a distribution of the numbers, and a count of each value that has a name. */
#pragma once

#include "chart.h"

/* A zeroed one is empty. */
struct lp_value_summary {
	uint64_t count, unavailable;
	bool is_address;
	struct lp_distribution numbers;
	struct lp_map names;
	uint64_t unlisted; /* past the limit on distinct names */
};

void lp_value_summary_add(struct lp_value_summary *summary, const struct lp_value *value); /* NULL is unavailable */
void lp_value_summary_text(struct lp_text *out, struct lp_value_summary *summary);	   /* from "N hits" on */
void lp_value_summary_json(struct lp_text *out, struct lp_value_summary *summary);	   /* as members */
void lp_value_summary_release(struct lp_value_summary *summary);
