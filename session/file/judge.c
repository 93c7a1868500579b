/*
 * Judges expectations. A side is worth what was seen, and might be anything in a range had no hit been lost. An
 * expectation passes only if it holds throughout the ranges.
 */
#include "measure.h"

#include "internal/base/escape.h"

#include <inttypes.h>
#include <math.h>

struct estimate {
	long double seen; /* NaN where there is nothing to measure */
	long double low, high;
};

struct judging {
	struct lp_outcome *outcome;
	struct lp_measurements *now, *baseline;
	struct lp_text *remarks;
	bool has_inexact_count;
};

static void remark(struct judging *trial, const struct lp_measurements *source, const char *format, ...)
	LP_PRINTF(3, 4);
static void remark(struct judging *trial, const struct lp_measurements *source, const char *format, ...)
{
	LP_SCOPED_FREE char *what = LP_FORMAT_ARGUMENTS(format);
	LP_SCOPED_FREE char *whole = lp_format("%s%s", source && source->is_baseline ? "in the baseline, " : "", what);

	if (!strstr(lp_text_string(trial->remarks), whole))
		lp_text_printf(trial->remarks, "%s%s", trial->remarks->size ? "; " : "", whole);
}

static struct estimate exactly(long double number)
{
	return (struct estimate){ number, number, number };
}

static long double statistic_of(struct lp_series *series, const struct lp_metric *metric)
{
	struct lp_distribution *numbers = &series->values.numbers;
	bool has_numbers = numbers->count && (!series->event || numbers->count == series->values.count);

	switch (metric->statistic) {
	case LP_STATISTIC_COUNT:
		return series->values.count;
	case LP_STATISTIC_LOST:
		return series->lost;
	case LP_STATISTIC_UNPAIRED:
		return series->span_counts.unpaired;
	case LP_STATISTIC_UNAVAILABLE:
		return series->values.unavailable;
	case LP_STATISTIC_SUM:
		return has_numbers || !(series->values.count + series->values.unavailable) ? numbers->sum : NAN;
	case LP_STATISTIC_MIN:
		return has_numbers ? numbers->min : NAN;
	case LP_STATISTIC_MAX:
		return has_numbers ? numbers->max : NAN;
	case LP_STATISTIC_MEAN:
		return has_numbers ? numbers->sum / numbers->count : NAN;
	case LP_STATISTIC_FIRST:
		return has_numbers ? series->values.first : NAN;
	case LP_STATISTIC_LAST:
		return has_numbers ? series->values.last : NAN;
	default:
		return has_numbers ? lp_distribution_percentile(numbers, metric->percent) : NAN;
	}
}

/* More hits can only raise a maximum, and lower a minimum. */
static struct estimate allow_for_any_hits(long double seen, enum lp_statistic statistic)
{
	return (struct estimate){ seen, statistic == LP_STATISTIC_MAX ? seen : -INFINITY,
				  statistic == LP_STATISTIC_MIN ? seen : INFINITY };
}

static struct estimate allow_for_losses(long double seen, const struct lp_series *series, enum lp_statistic statistic)
{
	if (!series->lost || statistic == LP_STATISTIC_LOST)
		return exactly(seen);
	/* A lost hit may have made the wrong hits pair up, so nothing of a span is certain. */
	if (!series->event)
		return (struct estimate){ seen, 0, INFINITY };
	if (statistic == LP_STATISTIC_COUNT || statistic == LP_STATISTIC_UNAVAILABLE)
		return (struct estimate){ seen, seen, seen + series->lost };
	return allow_for_any_hits(seen, statistic);
}

/* Then nobody knows how many hits are missing. */
static bool was_unwatched(const struct judging *trial, const struct lp_measurements *source)
{
	return source->observed < 1 || (!source->is_baseline && trial->outcome->summary->changed_file);
}

static void remark_on(struct judging *trial, const struct lp_measurements *source, const struct lp_metric *metric,
		      bool is_unknown)
{
	const struct lp_series *series = lp_series_of(source, metric);
	LP_SCOPED(lp_text) observed = { 0 };

	lp_text_observed(&observed, "", source->observed, "");
	if (observed.size)
		remark(trial, source, "%s", lp_text_string(&observed));
	if (!source->is_baseline && trial->outcome->summary->changed_file)
		remark(trial, source, "%s", trial->outcome->summary->changed_file);
	if (series->lost && metric->statistic != LP_STATISTIC_LOST)
		remark(trial, source, "%s lost %" PRIu64 " hits", metric->owner, series->lost);
	if (series->values.unavailable && metric->statistic != LP_STATISTIC_UNAVAILABLE)
		remark(trial, source, "%s.%s had no value in %" PRIu64 " hits", metric->owner, metric->field,
		       series->values.unavailable);
	if (series->span_counts.cut_short)
		remark(trial, source, "%" PRIu64 " spans of %s are left out: they were last seen at a tail call",
		       series->span_counts.cut_short, metric->owner);
	if (series->undecided_calls)
		remark(trial, source, "the condition of %s could not be decided for %" PRIu64 " calls", metric->owner,
		       series->undecided_calls);
	if (is_unknown && series->event && series->values.numbers.count < series->values.count)
		remark(trial, source, "%s.%s is not a number", metric->owner, metric->field);
	else if (is_unknown && !series->values.unavailable)
		remark(trial, source, series->event ? "%s had no hits" : "%s never completed", metric->owner);
}

static bool grows_with_hits(enum lp_statistic statistic)
{
	return statistic == LP_STATISTIC_COUNT || statistic == LP_STATISTIC_SUM || statistic == LP_STATISTIC_UNPAIRED;
}

static struct estimate estimate_metric(struct judging *trial, struct lp_measurements *source,
				       const struct lp_metric *metric)
{
	if (metric->statistic == LP_STATISTIC_STATUS)
		return exactly(trial->outcome->summary->command_status);
	struct lp_series *series = lp_series_of(source, metric);
	long double seen = statistic_of(series, metric);

	remark_on(trial, source, metric, isnan(seen));
	if (series->inexact && grows_with_hits(metric->statistic)) {
		remark(trial, source, "%s", series->inexact);
		trial->has_inexact_count = true;
	}
	/* A count is refused outright, even where a lower bound would do: its author meant the whole run. */
	if (was_unwatched(trial, source) && metric->statistic != LP_STATISTIC_LOST)
		return allow_for_any_hits(seen, metric->statistic);
	return allow_for_losses(seen, series, metric->statistic);
}

static long double apply(enum lp_operator op, long double a, long double b)
{
	if (op == LP_OP_DIVIDE)
		return b != 0 ? a / b : NAN;
	return op == LP_OP_ADD ? a + b : op == LP_OP_SUBTRACT ? a - b : a * b;
}

static struct estimate combine(enum lp_operator op, struct estimate a, struct estimate b)
{
	long double corners[] = { apply(op, a.low, b.low), apply(op, a.low, b.high), apply(op, a.high, b.low),
				  apply(op, a.high, b.high) };
	struct estimate result = exactly(apply(op, a.seen, b.seen));

	for (size_t i = 0; i < LP_COUNT(corners); i++) {
		if (isnan(corners[i]) || (op == LP_OP_DIVIDE && b.low < 0 && b.high > 0))
			return (struct estimate){ result.seen, -INFINITY, INFINITY };
		result.low = LP_MIN(result.low, corners[i]);
		result.high = LP_MAX(result.high, corners[i]);
	}
	return result;
}

static struct estimate evaluate(struct judging *trial, struct lp_measurements *source, const struct lp_formula *formula)
{
	if (formula->kind == LP_FORMULA_METRIC)
		return estimate_metric(trial, source, formula->metric);
	if (formula->kind == LP_FORMULA_BASELINE)
		return evaluate(trial, trial->baseline, formula->left);
	if (formula->kind != LP_FORMULA_ARITHMETIC)
		return exactly(formula->number);

	struct estimate left = evaluate(trial, source, formula->left), right = evaluate(trial, source, formula->right);

	if (formula->right->kind == LP_FORMULA_PERCENTAGE)
		return combine(LP_OP_DIVIDE,
			       combine(LP_OP_MULTIPLY, left, exactly(apply(formula->op, 100, right.seen))),
			       exactly(100));
	if (formula->op == LP_OP_DIVIDE && right.seen == 0)
		remark(trial, NULL, "it divides by zero");
	return combine(formula->op, left, right);
}

static bool holds_throughout(enum lp_operator op, struct estimate a, struct estimate b)
{
	if (isnan(a.seen) || isnan(b.seen))
		return false;
	if (op == LP_OP_NOT_EQUAL)
		return lp_number_order(a.high, b.low) < 0 || lp_number_order(a.low, b.high) > 0;
	return lp_order_satisfies(lp_number_order(a.low, b.high), op) &&
	       lp_order_satisfies(lp_number_order(a.high, b.low), op);
}

static struct lp_verdict_side side_of(struct lp_outcome *outcome, const struct lp_formula *formula, long double number)
{
	LP_SCOPED(lp_text) text = { 0 }, json = { 0 };

	if (formula->kind == LP_FORMULA_TEXT) {
		lp_escape_quoted(&text, formula->text, strlen(formula->text));
		lp_escape_json(&json, formula->text, strlen(formula->text));
	} else if (isfinite(number)) {
		(lp_formula_is_time(outcome->file, formula) ? lp_text_duration : lp_text_number)(&text, number);
		lp_text_number(&json, number);
	} else {
		return (struct lp_verdict_side){ "no value", "null" };
	}
	return (struct lp_verdict_side){ lp_arena_strdup(&outcome->arena, lp_text_string(&text)),
					 lp_arena_strdup(&outcome->arena, lp_text_string(&json)) };
}

static void judge_formulas(struct judging *trial, struct lp_verdict *verdict)
{
	const struct lp_expectation *expectation = verdict->expectation;
	struct estimate left = evaluate(trial, trial->now, expectation->left);
	struct estimate right = evaluate(trial, trial->now, expectation->right);

	verdict->has_passed = holds_throughout(expectation->op, left, right);
	verdict->actual = side_of(trial->outcome, expectation->left, left.seen);
	verdict->expected = side_of(trial->outcome, expectation->right, right.seen);
	if (!verdict->has_passed && holds_throughout(expectation->op, exactly(left.seen), exactly(right.seen)))
		remark(trial, NULL, "the %s hits could change the answer",
		       was_unwatched(trial, trial->now) ? "missing" : "lost");
}

static void judge_each_value(struct judging *trial, struct lp_verdict *verdict, const struct lp_metric *metric)
{
	const struct lp_series *series = lp_series_of(trial->now, metric);

	remark_on(trial, trial->now, metric, !series->values.count);
	verdict->has_passed =
		series->values.count && !series->offences && !series->lost && !was_unwatched(trial, trial->now);
	verdict->expected = side_of(trial->outcome, metric->constant, metric->constant->number);
	verdict->actual =
		series->offences
			? series->first_offence
			: (struct lp_verdict_side){ series->values.count ? "so in every hit" : "no value", "null" };
	if (series->offences)
		remark(trial, NULL, "%" PRIu64 " of %" PRIu64 " values fail, and that is the first", series->offences,
		       series->values.count);
	else if (series->lost)
		remark(trial, NULL, "the lost hits could change the answer");
}

static const char *workload_failure(struct lp_outcome *outcome)
{
	const struct lp_summary *summary = outcome->summary;
	const struct lp_session_scope *scope = &outcome->file->options.scope;
	bool has_reached_limit = scope->hit_limit && summary->kept >= scope->hit_limit;

	if (scope->command && summary->ending == LP_ENDED_BY_STOP && !has_reached_limit)
		return "the workload was interrupted";
	if (LP_ANY(metric, &outcome->file->metrics, (*metric)->statistic == LP_STATISTIC_STATUS))
		return NULL; /* the file has its own view of the status */
	return summary->command_status
		       ? lp_arena_format(&outcome->arena, "the workload failed with status %d", summary->command_status)
		       : NULL;
}

void lp_outcome_judge(struct lp_outcome *outcome, struct lp_measurements *baseline)
{
	outcome->workload_failure = workload_failure(outcome);
	LP_EACH(expectation, &outcome->file->expectations) {
		if (expectation->uses_baseline && !baseline)
			continue;
		LP_SCOPED(lp_text) remarks = { 0 };
		struct judging trial = { outcome, outcome->now, baseline, .remarks = &remarks };
		struct lp_verdict *verdict = LP_PUSH(&outcome->verdicts, { .expectation = expectation });
		const struct lp_metric *metric = expectation->left->metric;

		if (metric && metric->statistic == LP_STATISTIC_EACH)
			judge_each_value(&trial, verdict, metric);
		else
			judge_formulas(&trial, verdict);
		verdict->has_passed &= !trial.has_inexact_count;
		verdict->remark = remarks.size ? lp_arena_strdup(&outcome->arena, lp_text_string(&remarks)) : NULL;
		outcome->failure_count += !verdict->has_passed;
	}
}

void lp_outcome_release(struct lp_outcome *outcome)
{
	LP_RELEASE(&outcome->verdicts);
	lp_measurements_free(outcome->now);
	LP_RELEASE(&outcome->reports);
	lp_arena_release(&outcome->arena);
}
