/* The answers of `hist` and `latency`. Each is a visitor, of a file or of a live stream, and then prints its result. */
#pragma once

#include "internal/report/spans.h"

struct lp_hist_options {
	const char *event; /* or a field that only one event has; NULL if there is only one event */
	const char *field; /* NULL for the event's first */
	const char *by;	   /* "caller", "thread", a field, or NULL */
};

struct lp_hist;

struct lp_hist *lp_hist_new(const struct lp_hist_options *options); /* it borrows their strings */
void lp_hist_free(struct lp_hist *hist);
LP_DEFINE_SCOPED(lp_hist)

struct lp_visitor *lp_hist_visitor(struct lp_hist *hist);

/* While the analysis lives. */
void lp_hist_text(struct lp_hist *hist, struct lp_text *out);
void lp_hist_json(struct lp_hist *hist, struct lp_text *out);

struct lp_latency_options {
	struct lp_span_rule rule; /* with no `to`, until the return of `from` */
	unsigned int slowest;
};

struct lp_latency;

struct lp_latency *lp_latency_new(const struct lp_latency_options *options); /* it borrows their strings */
void lp_latency_free(struct lp_latency *latency);
LP_DEFINE_SCOPED(lp_latency)

struct lp_visitor *lp_latency_visitor(struct lp_latency *latency);

/* What the probes add to a span. Without this, the shortest time between two hits of a thread stands in, if short. */
void lp_latency_set_probe_cost(struct lp_latency *latency, uint64_t nanoseconds);

/* While the analysis lives. */
void lp_latency_text(struct lp_latency *latency, struct lp_text *out);
void lp_latency_json(struct lp_latency *latency, struct lp_text *out);
void lp_latency_warn(struct lp_latency *latency, const struct lp_notices *notices); /* if the result misleads */
