/* The tables of two captures, with their events and rows matched. */
#pragma once

#include "table.h"

enum lp_side { LP_BEFORE, LP_AFTER, LP_SIDES };

/* In a pair, a side that lacks the thing has NULL. */
struct lp_row_pair {
	const struct lp_table_row *rows[LP_SIDES];
	uint64_t samples[LP_SIDES];
	double percent[LP_SIDES];
	size_t found; /* settles ties */
};

struct lp_event_pair {
	const struct lp_event_table *events[LP_SIDES];
	uint64_t hits[LP_SIDES], lost[LP_SIDES];
	LP_VECTOR(struct lp_row_pair) rows; /* the largest change first */
};

struct lp_comparison {
	const char *paths[LP_SIDES];
	struct lp_table tables[LP_SIDES];
	LP_VECTOR(struct lp_event_pair) events;
};

/* The comparison starts zeroed but for its paths. It borrows the options, and must not move. */
struct lp_error *lp_compare(struct lp_comparison *comparison, const struct lp_report_options *options);
void lp_comparison_release(struct lp_comparison *comparison);
LP_DEFINE_SCOPED_VALUE(lp_comparison)

static inline int64_t lp_change(const uint64_t counts[LP_SIDES])
{
	return (int64_t)(counts[LP_AFTER] - counts[LP_BEFORE]);
}

/* Against the old count, which must not be 0. */
static inline double lp_change_percent(const uint64_t counts[LP_SIDES])
{
	return 100.0 * (double)lp_change(counts) / (double)counts[LP_BEFORE];
}

/* The side that names a pair: the new one, unless the thing is gone. */
#define LP_NAMING_SIDE(pair) ((pair)[LP_AFTER] ? LP_AFTER : LP_BEFORE)
