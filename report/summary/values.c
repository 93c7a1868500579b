/* A summary of values. */
#include "internal/report/summary.h"

enum { MAX_NAMES = 1 << 16 };

void lp_value_summary_add(struct lp_value_summary *summary, const struct lp_value *value)
{
	long double number;

	if (!value || value->kind == LP_VALUE_UNAVAILABLE) {
		summary->unavailable++;
		return;
	}
	bool is_number = lp_value_number(value, &number);

	summary->count++;
	summary->is_address |= value->kind == LP_VALUE_POINTER;
	if (is_number) {
		summary->first = summary->numbers.count ? summary->first : number;
		summary->last = number;
		lp_distribution_add(&summary->numbers, number);
	}
	if (!is_number || value->kind == LP_VALUE_ENUM || value->kind == LP_VALUE_BOOL) {
		summary->named++;
		summary->names.limit = summary->names.limit ?: MAX_NAMES;
		lp_commonest_add(&summary->names, value);
	}
}

void lp_value_summary_release(struct lp_value_summary *summary)
{
	lp_distribution_release(&summary->numbers);
	lp_commonest_release(&summary->names);
}
