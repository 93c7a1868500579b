/* Parses expectations. */
#include "formula.h"

#include "statement.h"

#include "internal/base/duration.h"
#include "internal/base/string.h"

#include <ctype.h>
#include <math.h>

enum { MAX_TERMS = 64, MAX_METRICS = 4096 };

struct formula_parser {
	struct lp_session_file *file;
	struct lp_file_place *place;
	const struct lp_formula *left_side; /* what a bare "baseline" means; NULL while that side is being parsed */
	bool uses_baseline;
	unsigned int terms;
};

static const struct {
	const char *name;
	enum lp_statistic statistic;
	double percent;
} statistics[] = {
	{ "count", LP_STATISTIC_COUNT, 0 },	  { "lost", LP_STATISTIC_LOST, 0 },
	{ "unpaired", LP_STATISTIC_UNPAIRED, 0 }, { "unavailable", LP_STATISTIC_UNAVAILABLE, 0 },
	{ "min", LP_STATISTIC_MIN, 0 },		  { "max", LP_STATISTIC_MAX, 0 },
	{ "sum", LP_STATISTIC_SUM, 0 },		  { "mean", LP_STATISTIC_MEAN, 0 },
	{ "avg", LP_STATISTIC_MEAN, 0 },	  { "median", LP_STATISTIC_PERCENTILE, 50 },
	{ "first", LP_STATISTIC_FIRST, 0 },	  { "last", LP_STATISTIC_LAST, 0 },
};

static bool take(struct formula_parser *parser, const char *token)
{
	if (!lp_starts_with(parser->place->at, token))
		return false;
	parser->place->at += strlen(token);
	lp_skip_blanks(parser->place);
	return true;
}

static const char *take_text(struct formula_parser *parser, size_t length)
{
	const char *text = lp_arena_strndup(&parser->file->arena, parser->place->at, length);

	take(parser, text);
	return text;
}

static struct lp_formula *new_formula(struct formula_parser *parser, enum lp_formula_kind kind)
{
	struct lp_formula *formula = LP_ARENA_NEW(&parser->file->arena, struct lp_formula);

	formula->kind = kind;
	formula->place = *parser->place;
	return formula;
}

static struct lp_error *parse_unit(struct formula_parser *parser, struct lp_formula *number)
{
	struct lp_file_place place = *parser->place;
	const char *unit = take_text(parser, strcspn(place.at, " +-*/()<>=!%"));
	uint64_t nanoseconds = lp_time_unit(unit);

	if (!nanoseconds)
		return lp_error_hint(
			lp_syntax_error(place, "'%s' is not a unit", unit),
			"the units are ns, us, ms, s, m and h; numbers have no separators, and a point before their fraction");
	number->number = roundl(number->number * nanoseconds);
	number->has_unit = true;
	return NULL;
}

static struct lp_error *parse_number(struct formula_parser *parser, const struct lp_formula **ret)
{
	struct lp_formula *number = new_formula(parser, LP_FORMULA_NUMBER);
	char *end;

	*ret = number;
	number->number = strtold(parser->place->at, &end);
	if (!isfinite(number->number))
		return lp_syntax_error(number->place, "this number is too large");
	parser->place->at = end;
	lp_skip_blanks(parser->place);
	if (take(parser, "%"))
		number->kind = LP_FORMULA_PERCENTAGE;
	else if (!strchr("+-*/()<>=!", *parser->place->at))
		return parse_unit(parser, number);
	return NULL;
}

/* "max", "p99" or "p99.9" */
static bool read_statistic(const char *name, struct lp_metric *metric)
{
	char *end;

	for (size_t i = 0; i < LP_COUNT(statistics); i++) {
		if (strcmp(statistics[i].name, name) == 0) {
			metric->statistic = statistics[i].statistic;
			metric->percent = statistics[i].percent;
			return true;
		}
	}
	if (name[0] != 'p' || !isdigit((unsigned char)name[1]))
		return false;
	metric->percent = strtod(name + 1, &end);
	if (*end || metric->percent > 100)
		return false;
	metric->statistic = LP_STATISTIC_PERCENTILE;
	return true;
}

static struct lp_error *split_metric(struct lp_arena *arena, const char *name, struct lp_metric *metric)
{
	const char *first_dot = strchr(name, '.'), *dot = first_dot;

	if (strcmp(name, "status") == 0) {
		metric->statistic = LP_STATISTIC_STATUS;
		return NULL;
	}
	if (!first_dot || !first_dot[1])
		return lp_error_hint(lp_syntax_error(metric->place, "'%s' is not something to measure", name),
				     "write PROBE.count, PROBE.FIELD.max or SPAN.p99");
	while (dot && !read_statistic(dot + 1, metric))
		dot = strchr(dot + 1, '.');
	metric->owner = lp_arena_strndup(arena, name, first_dot - name);
	if (dot != first_dot)
		metric->field = dot ? lp_arena_strndup(arena, first_dot + 1, dot - first_dot - 1) : first_dot + 1;
	return NULL;
}

static size_t dotted_length(const char *text)
{
	size_t length = 0;

	while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '.')
		length++;
	return length;
}

static struct lp_error *parse_metric(struct formula_parser *parser, const struct lp_formula **ret)
{
	struct lp_session_file *file = parser->file;
	struct lp_formula *formula = new_formula(parser, LP_FORMULA_METRIC);

	if (file->metrics.count == MAX_METRICS)
		return lp_syntax_error(formula->place, "a file may measure at most %d things", MAX_METRICS);
	*ret = formula;
	formula->metric = LP_ARENA_NEW(&file->arena, struct lp_metric);
	*formula->metric = (struct lp_metric){ .place = formula->place, .index = file->metrics.count };
	LP_PUSH(&file->metrics, formula->metric);
	return split_metric(&file->arena, take_text(parser, dotted_length(parser->place->at)), formula->metric);
}

static struct lp_error *ask_of_baseline(const struct lp_formula *formula)
{
	if (formula->metric && formula->metric->statistic == LP_STATISTIC_STATUS)
		return lp_syntax_error(formula->place, "a baseline has no status");
	if (formula->metric)
		formula->metric->is_of_baseline = true;
	return (formula->left ? ask_of_baseline(formula->left) : NULL)
		       ?: formula->right ? ask_of_baseline(formula->right)
					 : NULL;
}

static struct lp_error *parse_baseline(struct formula_parser *parser, const struct lp_formula **ret)
{
	struct lp_formula *formula = new_formula(parser, LP_FORMULA_BASELINE);

	*ret = formula;
	parser->uses_baseline = true;
	if (take(parser, "baseline."))
		return parse_metric(parser, &formula->left) ?: ask_of_baseline(formula->left);
	take(parser, "baseline");
	formula->left = parser->left_side;
	if (!formula->left)
		return lp_error_hint(lp_syntax_error(formula->place, "'baseline' alone belongs on the right side"),
				     "here, name the metric: baseline.PROBE.count");
	return ask_of_baseline(formula->left);
}

static struct lp_error *parse_sum(struct formula_parser *parser, const struct lp_formula **ret);

static struct lp_error *parse_term(struct formula_parser *parser, const struct lp_formula **ret)
{
	struct lp_file_place start = *parser->place;
	size_t name_length = lp_name_length(start.at);

	if (++parser->terms > MAX_TERMS)
		return lp_syntax_error(start, "an expectation may have at most %d terms", MAX_TERMS);
	if (isdigit((unsigned char)start.at[start.at[0] == '-']))
		return parse_number(parser, ret);
	if (name_length == strlen("baseline") && strncmp(start.at, "baseline", name_length) == 0)
		return parse_baseline(parser, ret);
	if (name_length)
		return parse_metric(parser, ret);
	if (!take(parser, "("))
		return lp_syntax_error(start, "expected a number, or something to measure such as PROBE.count");
	LP_TRY(parse_sum(parser, ret));
	return take(parser, ")") ? NULL : lp_syntax_error(start, "this parenthesis is never closed");
}

/* One level of precedence: operands joined by either of two operators. */
static struct lp_error *parse_chain(struct formula_parser *parser, enum lp_operator one, enum lp_operator other,
				    struct lp_error *(*parse_operand)(struct formula_parser *,
								      const struct lp_formula **),
				    const struct lp_formula **ret)
{
	LP_TRY(parse_operand(parser, ret));
	for (;;) {
		struct lp_file_place place = *parser->place;
		bool is_one = take(parser, lp_operator_text(one));

		if (!is_one && !take(parser, lp_operator_text(other)))
			return NULL;
		struct lp_formula *joined = new_formula(parser, LP_FORMULA_ARITHMETIC);

		joined->place = place;
		joined->op = is_one ? one : other;
		joined->left = *ret;
		*ret = joined;
		LP_TRY(parse_operand(parser, &joined->right));
	}
}

static struct lp_error *parse_product(struct formula_parser *parser, const struct lp_formula **ret)
{
	return parse_chain(parser, LP_OP_MULTIPLY, LP_OP_DIVIDE, parse_term, ret);
}

static struct lp_error *parse_sum(struct formula_parser *parser, const struct lp_formula **ret)
{
	return parse_chain(parser, LP_OP_ADD, LP_OP_SUBTRACT, parse_product, ret);
}

static struct lp_error *parse_comparison(struct formula_parser *parser, enum lp_operator *op)
{
	/* The longer spellings come first. */
	static const enum lp_operator comparisons[] = { LP_OP_LESS_EQUAL, LP_OP_GREATER_EQUAL, LP_OP_EQUAL,
							LP_OP_NOT_EQUAL,  LP_OP_LESS,	       LP_OP_GREATER };

	for (size_t i = 0; i < LP_COUNT(comparisons); i++) {
		*op = comparisons[i];
		if (take(parser, lp_operator_text(*op)))
			return NULL;
	}
	return lp_syntax_error(*parser->place, "expected one of <, <=, ==, !=, >= and >");
}

/* What each value of a field is compared with. */
static struct lp_error *parse_constant(struct formula_parser *parser, enum lp_operator op,
				       const struct lp_formula **ret)
{
	const char *at = parser->place->at;
	struct lp_formula *text = new_formula(parser, LP_FORMULA_TEXT);

	if (isdigit((unsigned char)at[at[0] == '-']))
		return parse_number(parser, ret);
	if ((op != LP_OP_EQUAL && op != LP_OP_NOT_EQUAL) || (*at != '"' && (!*at || at[lp_name_length(at)])))
		return lp_error_hint(
			lp_syntax_error(
				text->place,
				"every value of a field can be compared with a number, or tested with == and != for a \"string\" or a name"),
			"for anything else, choose a statistic of the field, such as .max");
	*ret = text;
	return lp_take_word(parser->place, &parser->file->arena, &text->text);
}

struct lp_error *lp_expectation_parse(struct lp_session_file *file, struct lp_file_place *place)
{
	struct formula_parser parser = { .file = file, .place = place };
	struct lp_expectation expectation = { .place = *place };

	LP_TRY(parse_sum(&parser, &expectation.left));
	LP_TRY(parse_comparison(&parser, &expectation.op));
	parser.left_side = expectation.left;

	struct lp_metric *metric = expectation.left->metric;

	if (metric && metric->statistic == LP_STATISTIC_EACH) {
		LP_TRY(parse_constant(&parser, expectation.op, &expectation.right));
		metric->op = expectation.op;
		metric->constant = expectation.right;
	} else {
		LP_TRY(parse_sum(&parser, &expectation.right));
	}
	expectation.uses_baseline = parser.uses_baseline;
	LP_PUSH(&file->expectations, expectation);
	return NULL;
}

static bool is_whole(long double number)
{
	return number == floorl(number) && fabsl(number) <= 0x1p64L;
}

int lp_number_order(long double a, long double b)
{
	return is_whole(a) && is_whole(b) ? LP_COMPARE(a, b) : LP_COMPARE((double)a, (double)b);
}

bool lp_order_satisfies(int order, enum lp_operator op)
{
	if (order == 0)
		return op == LP_OP_EQUAL || op == LP_OP_LESS_EQUAL || op == LP_OP_GREATER_EQUAL;
	if (order < 0)
		return op == LP_OP_NOT_EQUAL || op == LP_OP_LESS || op == LP_OP_LESS_EQUAL;
	return op == LP_OP_NOT_EQUAL || op == LP_OP_GREATER || op == LP_OP_GREATER_EQUAL;
}
