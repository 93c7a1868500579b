/* The answers of `hist` and `latency`. Each is a visitor, of a file or of a live stream, that can print its result. */
#pragma once

#include "internal/report/spans.h"

/* The first member of each kind of answer. */
struct lp_answer {
	struct lp_visitor visitor;
	uint64_t count; /* of the hits or calls that are in it */

	/* While the analysis lives. One that is not final also says what has come since it was last printed. */
	void (*print)(struct lp_answer *answer, bool is_final, struct lp_text *out);
	void (*destroy)(struct lp_answer *answer);
};

static inline void lp_answer_free(struct lp_answer *answer)
{
	answer->destroy(answer);
}
LP_DEFINE_SCOPED(lp_answer)

/* An answer borrows the strings of its options. */
struct lp_answer_options {
	const char *by; /* "caller", "thread", "function", a field, or NULL */
	bool is_json;
	bool wall_clock;    /* the times of its hits count from 1970 */
	bool has_intervals; /* it will be printed before it is final */
};

struct lp_hist_options {
	const char *event; /* or a field that only one event has; NULL if there is only one event */
	const char *field; /* NULL for the event's first */
	bool shows_sums;
};

struct lp_answer *lp_hist_new(const struct lp_answer_options *common, const struct lp_hist_options *options);

struct lp_latency_options {
	struct lp_span_rule rule; /* with no `to`, until the return of `from` */
	unsigned int slowest;
};

struct lp_answer *lp_latency_new(const struct lp_answer_options *common, const struct lp_latency_options *options);

/* What the probes add to a span. Without this, the shortest time between two hits of a thread stands in, if short. */
void lp_latency_set_probe_cost(struct lp_answer *answer, uint64_t nanoseconds);
void lp_latency_warn(struct lp_answer *answer, const struct lp_notices *notices); /* if the result misleads */
