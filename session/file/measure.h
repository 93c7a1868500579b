/* The numbers that one pass over a capture collects for a session file. */
#pragma once

#include "formula.h"

#include "internal/report/steps.h"
#include "internal/report/summary.h"
#include "internal/session/outcome.h"

/* The hits of a probe, the values of a field, or the durations of a span. */
struct lp_series {
	const struct lp_event *event;	/* NULL for a span, and for what was not asked of this capture */
	struct lp_spans *spans;		/* during the pass */
	struct lp_stepper *stepper;	/* likewise */
	struct lp_value_summary values; /* only its count, for a probe's hits */
	const char *inexact;		/* why its count may be off, unless the file accepts that; or NULL */
	uint64_t lost, undecided_calls;
	struct lp_span_counts span_counts;

	/* For LP_STATISTIC_EACH. */
	uint64_t offences;
	struct lp_verdict_side first_offence;
};

struct lp_measurements {
	struct lp_visitor visitor;
	const struct lp_session_file *file;
	bool is_baseline;
	double observed;
	struct lp_series *of_metrics, *of_spans; /* in the file's orders */
	struct lp_arena arena;
};

/* A span's metrics all share the span's own series. */
struct lp_series *lp_series_of(const struct lp_measurements *measurements, const struct lp_metric *metric);
