/*
 * How some numbers are distributed, in bounded memory. They are long doubles, which hold every 64-bit integer and every
 * double exactly. The count, the sum, the minimum and the maximum are always exact. So are percentiles up to
 * LP_EXACT_VALUES distinct numbers; past that they are within 0.05%.
 */
#pragma once

#include "internal/base/map.h"
#include "internal/dwarf/value.h"

enum { LP_EXACT_VALUES = 1 << 19 };

struct lp_number_count {
	long double number;
	uint64_t count;
};

/* Arenas and maps align to 8 bytes only. */
typedef long double lp_stored_number __attribute__((aligned(8)));

/* A zeroed one is empty. */
struct lp_distribution {
	uint64_t count;
	lp_stored_number sum, min, max;
	bool has_fractions, is_rounded;
	struct lp_map counts;
	LP_VECTOR(struct lp_number_count) sorted; /* made on demand */
};

/* False for a value that is no finite number: a string, a struct, NaN or an unavailable one. */
bool lp_value_number(const struct lp_value *value, long double *number);

void lp_distribution_add(struct lp_distribution *distribution, long double number);

/* Gives up exact percentiles now, to save memory. */
void lp_distribution_round(struct lp_distribution *distribution);

/* The smallest of the numbers that is at least as large as that percentage of them. It must not be empty. */
long double lp_distribution_percentile(struct lp_distribution *distribution, double percent);

struct lp_bucket {
	long double from, to; /* from <= number < to */
	uint64_t count;
	long double sum;
};

struct lp_buckets {
	LP_ITEMS(struct lp_bucket);
};

/* Appends touching buckets that cover every number: equally wide for a narrow range, else by powers of two. */
void lp_distribution_buckets(struct lp_distribution *distribution, struct lp_buckets *buckets);

/* Appends a bucket for each distinct number, which is both of its borders. */
void lp_distribution_values(struct lp_distribution *distribution, struct lp_buckets *buckets);

void lp_distribution_release(struct lp_distribution *distribution);
LP_DEFINE_SCOPED_VALUE(lp_distribution)

/* A whole number as an integer, any other as the shortest decimal. */
void lp_text_number(struct lp_text *out, long double number);

/* Three significant digits and a unit: "1.25 ms". */
void lp_text_duration(struct lp_text *out, long double nanoseconds);
