/* What came of running a session file: its expectations judged against the capture, and their printed forms. */
#pragma once

#include "internal/session/file.h"

/* What a capture says about the metrics and spans of one file. */
struct lp_measurements;

/* A baseline is an earlier capture, which needs to have only what the file asks of that. */
struct lp_error *lp_measure(const struct lp_session_file *file, const char *capture, bool is_baseline,
			    const struct lp_notices *notices, struct lp_measurements **ret);
void lp_measurements_free(struct lp_measurements *measurements);
LP_DEFINE_SCOPED(lp_measurements)

/* One side of an expectation. */
struct lp_verdict_side {
	const char *text, *json;
};

struct lp_verdict {
	const struct lp_expectation *expectation;
	bool has_passed;
	struct lp_verdict_side actual, expected;
	const char *remark; /* what else bears on it, such as lost hits; or NULL */
};

struct lp_outcome {
	const struct lp_session_file *file;
	const struct lp_summary *summary;
	struct lp_measurements *now;  /* its own; NULL if the workload never started */
	const char *workload_failure; /* NULL if it did not fail */
	LP_VECTOR(struct lp_verdict) verdicts;
	size_t failure_count;
	struct lp_strings reports; /* the caller adds these */
	struct lp_arena arena;
};

/* Set file, summary and now first. With a NULL baseline, the expectations that use one are left out. */
void lp_outcome_judge(struct lp_outcome *outcome, struct lp_measurements *baseline);
void lp_outcome_release(struct lp_outcome *outcome);
LP_DEFINE_SCOPED_VALUE(lp_outcome)

void lp_outcome_text(const struct lp_outcome *outcome, struct lp_text *out);
void lp_outcome_json(const struct lp_outcome *outcome, struct lp_text *out);
void lp_outcome_junit(const struct lp_outcome *outcome, struct lp_text *out);

/* What --check prints: where each probe of a resolved file went. */
void lp_resolved_file_text(const struct lp_session_file *file, struct lp_text *out);
void lp_resolved_file_json(const struct lp_session_file *file, struct lp_text *out);
