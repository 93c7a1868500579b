/* The two sides of an expectation: constants and metrics, with arithmetic. */
#pragma once

#include "internal/session/file.h"

enum lp_statistic {
	LP_STATISTIC_EACH, /* a field with no statistic: the expectation is about every one of its values */
	LP_STATISTIC_COUNT,
	LP_STATISTIC_LOST,
	LP_STATISTIC_UNPAIRED,
	LP_STATISTIC_UNAVAILABLE,
	LP_STATISTIC_MIN,
	LP_STATISTIC_MAX,
	LP_STATISTIC_SUM,
	LP_STATISTIC_MEAN,
	LP_STATISTIC_PERCENTILE,
	LP_STATISTIC_FIRST,
	LP_STATISTIC_LAST,
	LP_STATISTIC_STATUS, /* the command's; it has no owner */
};

/* OWNER[.FIELD...].STATISTIC, where the owner is a probe or a span. */
struct lp_metric {
	struct lp_file_place place;
	size_t index; /* in the file's metrics */
	const char *owner;
	const char *field; /* with its members: "request.size"; or NULL */
	enum lp_statistic statistic;
	double percent;
	bool is_of_baseline; /* it is asked of the baseline, and perhaps of this run too */

	/* For LP_STATISTIC_EACH. */
	enum lp_operator op;
	const struct lp_formula *constant;
	bool is_of_enum; /* the constant is an enumerator of the field; known once the file is resolved */
};

enum lp_formula_kind {
	LP_FORMULA_NUMBER,
	LP_FORMULA_PERCENTAGE, /* only after + or -: that part of the left operand */
	LP_FORMULA_TEXT,       /* a string, or the name of an enumerator */
	LP_FORMULA_METRIC,
	LP_FORMULA_BASELINE, /* left, as the baseline has it */
	LP_FORMULA_ARITHMETIC,
};

struct lp_formula {
	enum lp_formula_kind kind;
	struct lp_file_place place;
	long double number __attribute__((packed, aligned(8))); /* as far as an arena aligns */
	bool has_unit;						/* the number is a time, in nanoseconds */
	const char *text;
	struct lp_metric *metric;
	enum lp_operator op;
	const struct lp_formula *left, *right;
};

/* Parses the rest of the statement, and adds it and its metrics to the file. */
struct lp_error *lp_expectation_parse(struct lp_session_file *file, struct lp_file_place *place);

/* NULL if the file has no span of that name. */
const struct lp_file_span *lp_file_span_named(const struct lp_session_file *file, const char *name);

bool lp_formula_is_time(const struct lp_session_file *file, const struct lp_formula *formula);

/* Integers compare exactly, and other numbers as doubles: the 0.1 of a file is then the 0.1 of a program. */
int lp_number_order(long double a, long double b);

/* Whether two things stand in that relation, given their order as LP_COMPARE has it. */
bool lp_order_satisfies(int order, enum lp_operator op);
