/* The numbers that one pass over a capture collects for a session file. */
#pragma once

#include "formula.h"

#include "internal/report/distribution.h"
#include "internal/session/outcome.h"

/* The hits of a probe, the values of a field, or the durations of a span. */
struct lp_series {
	const struct lp_event *event; /* NULL for a span, and for what was not asked of this capture */
	struct lp_spans *spans;	      /* during the pass */
	uint64_t count;		      /* hits, values or spans */
	uint64_t lost, unpaired, cut_short;
	uint64_t unavailable, non_numbers; /* hits whose field has no value, and one that is not a number */
	struct lp_distribution numbers;
	long double first, last;

	/* For LP_STATISTIC_EACH. */
	uint64_t offences;
	struct lp_side first_offence;
};

struct lp_measurements {
	struct lp_visitor visitor;
	const struct lp_session_file *file;
	bool is_baseline;
	struct lp_series *of_metrics, *of_spans; /* in the file's orders */
	struct lp_arena arena;
};

/* A span's metrics all share the span's own series. */
struct lp_series *lp_series_of(const struct lp_measurements *measurements, const struct lp_metric *metric);
