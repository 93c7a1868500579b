/* Checks the names, units and kinds of a parsed session file. */
#include "checks.h"

#include "formula.h"
#include "statement.h"

const struct lp_file_span *lp_file_span_named(const struct lp_session_file *file, const char *name)
{
	return name ? LP_FIND(span, &file->spans, strcmp(span->rule.name, name) == 0) : NULL;
}

static bool is_about_values(enum lp_statistic statistic)
{
	return statistic >= LP_STATISTIC_MIN && statistic <= LP_STATISTIC_LAST;
}

static struct lp_error *check_metric(const struct lp_session_file *file, const struct lp_metric *metric)
{
	enum lp_statistic statistic = metric->statistic;
	bool is_count = statistic == LP_STATISTIC_COUNT;

	if (statistic == LP_STATISTIC_STATUS)
		return NULL;
	if (lp_file_span_named(file, metric->owner)) {
		if (!metric->field && (is_count || is_about_values(statistic) || statistic == LP_STATISTIC_UNPAIRED))
			return NULL;
		return lp_error_hint(
			lp_syntax_error(metric->place, "the span %s has no such statistic", metric->owner),
			"a span has count, unpaired, min, max, mean, sum, first, last and percentiles such as p99");
	}
	if (!metric->field && !is_count && statistic != LP_STATISTIC_LOST)
		return lp_error_hint(lp_syntax_error(metric->place, "%s is not a span, so this statistic needs a field",
						     metric->owner),
				     "a probe has count and lost; for its values write %s.FIELD.max", metric->owner);
	if (metric->field && (statistic == LP_STATISTIC_LOST || statistic == LP_STATISTIC_UNPAIRED ||
			      (statistic == LP_STATISTIC_EACH && !metric->constant)))
		return lp_error_hint(
			lp_syntax_error(metric->place, "expected a statistic of the field here"),
			"a field has count, unavailable, min, max, mean, sum, first, last and percentiles such as p99");
	return NULL;
}

bool lp_formula_is_time(const struct lp_session_file *file, const struct lp_formula *formula)
{
	switch (formula->kind) {
	case LP_FORMULA_METRIC:
		return is_about_values(formula->metric->statistic) && lp_file_span_named(file, formula->metric->owner);
	case LP_FORMULA_BASELINE:
		return lp_formula_is_time(file, formula->left);
	case LP_FORMULA_ARITHMETIC:
		if (formula->op == LP_OP_DIVIDE)
			return lp_formula_is_time(file, formula->left) && !lp_formula_is_time(file, formula->right);
		return lp_formula_is_time(file, formula->left) || lp_formula_is_time(file, formula->right);
	default:
		return formula->has_unit;
	}
}

/* Zero needs no unit, and a field may well hold nanoseconds. */
static bool suits_any_unit(const struct lp_formula *formula)
{
	return (formula->kind == LP_FORMULA_NUMBER && formula->number == 0 && !formula->has_unit) ||
	       (formula->metric && formula->metric->field);
}

static struct lp_error *check_alike(const struct lp_session_file *file, const struct lp_formula *left,
				    const struct lp_formula *right)
{
	if (lp_formula_is_time(file, left) == lp_formula_is_time(file, right) || suits_any_unit(left) ||
	    suits_any_unit(right))
		return NULL;
	return lp_error_hint(lp_syntax_error(right->place, "one side is a time and the other is not"),
			     "a time needs its unit, as in 20ms, and a count has none");
}

static struct lp_error *check_formula(const struct lp_session_file *file, const struct lp_formula *formula)
{
	bool is_sum = formula->op == LP_OP_ADD || formula->op == LP_OP_SUBTRACT;

	if (formula->kind == LP_FORMULA_PERCENTAGE)
		return lp_error_hint(lp_syntax_error(formula->place, "a percentage can only be added or taken away"),
				     "write 'baseline + 10%%' or 'baseline * 1.1'");
	if (formula->kind != LP_FORMULA_ARITHMETIC)
		return NULL;
	LP_TRY(check_formula(file, formula->left));
	if (is_sum && formula->right->kind == LP_FORMULA_PERCENTAGE)
		return NULL;
	LP_TRY(check_formula(file, formula->right));
	return is_sum ? check_alike(file, formula->left, formula->right) : NULL;
}

struct lp_error *lp_session_file_check(const struct lp_session_file *file)
{
	LP_EACH(metric, &file->metrics)
		LP_TRY(check_metric(file, *metric));
	LP_EACH(expectation, &file->expectations) {
		LP_TRY(check_formula(file, expectation->left));
		LP_TRY(check_formula(file, expectation->right));
		LP_TRY(check_alike(file, expectation->left, expectation->right));
	}
	return NULL;
}
