/* Counts each distinct number, and rounds them all once there are too many. */
#include "internal/report/distribution.h"

#include "internal/base/json.h"

#include <math.h>

enum { KEPT_BITS = 12, MAX_LINEAR_BUCKETS = 20 };

/* A long double has padding, so as a key it is the sum of two doubles. */
struct number_key {
	double high, low;
};

bool lp_value_number(const struct lp_value *value, long double *number)
{
	switch (value->kind) {
	case LP_VALUE_SIGNED:
	case LP_VALUE_CHAR:
		*number = value->signed_number;
		return true;
	case LP_VALUE_ENUM:
		*number = value->is_signed ? (long double)value->signed_number : (long double)value->unsigned_number;
		return true;
	case LP_VALUE_UNSIGNED:
	case LP_VALUE_BOOL:
	case LP_VALUE_POINTER:
		*number = value->unsigned_number;
		return true;
	case LP_VALUE_FLOAT:
		*number = lp_value_real(value);
		return isfinite(value->real);
	default:
		return false;
	}
}

/* Towards minus infinity, so that a number stays in its bucket. */
static long double keep_leading_bits(long double number)
{
	int exponent;
	long double fraction = frexpl(number, &exponent);

	return ldexpl(floorl(ldexpl(fraction, KEPT_BITS)), exponent - KEPT_BITS);
}

static void count_number(struct lp_distribution *distribution, long double number, uint64_t count)
{
	if (distribution->is_rounded)
		number = keep_leading_bits(number);
	struct number_key key = { (double)number + 0.0, (double)(number - (double)number) };

	distribution->counts.value_size = sizeof(uint64_t);
	*(uint64_t *)lp_map_insert(&distribution->counts, &key, sizeof(key), NULL) += count;
}

static long double number_of(const struct lp_map *counts, const uint64_t *count)
{
	const struct number_key *key = lp_map_key(counts, count, NULL);

	return (long double)key->high + key->low;
}

void lp_distribution_round(struct lp_distribution *distribution)
{
	if (distribution->is_rounded)
		return;
	LP_SCOPED(lp_map) exact = distribution->counts;

	distribution->counts = (struct lp_map){ 0 };
	distribution->is_rounded = true;
	distribution->sorted.count = 0;
	LP_EACH(count, &exact.values)
		count_number(distribution, number_of(&exact, *count), *(uint64_t *)*count);
}

void lp_distribution_add(struct lp_distribution *distribution, long double number)
{
	distribution->min = distribution->count ? LP_MIN(distribution->min, number) : number;
	distribution->max = distribution->count ? LP_MAX(distribution->max, number) : number;
	distribution->count++;
	distribution->sum += number;
	distribution->has_fractions |= number != floorl(number);
	distribution->sorted.count = 0;
	count_number(distribution, number, 1);
	if (distribution->counts.values.count > LP_EXACT_VALUES)
		lp_distribution_round(distribution);
}

static int by_number(const void *first, const void *second)
{
	const struct lp_number_count *a = first, *b = second;

	return LP_COMPARE(a->number, b->number);
}

static void sort(struct lp_distribution *distribution)
{
	if (distribution->sorted.count)
		return;
	LP_EACH(count, &distribution->counts.values) {
		long double number = number_of(&distribution->counts, *count);

		LP_PUSH(&distribution->sorted, { LP_MAX(number, distribution->min), *(uint64_t *)*count });
	}
	LP_SORT(&distribution->sorted, by_number);
}

long double lp_distribution_percentile(struct lp_distribution *distribution, double percent)
{
	/* In whole millionths, as 99.9 is a little more than that in binary. */
	unsigned __int128 wanted = (unsigned __int128)llround(percent * 10000) * distribution->count, seen = 0;

	sort(distribution);
	LP_EACH(entry, &distribution->sorted) {
		seen += (unsigned __int128)entry->count * 1000000;
		if (seen >= wanted && percent < 100)
			return entry->number;
	}
	return distribution->max;
}

/* 1, 2 or 5 times a power of ten, which makes borders that are easy to read; 0 if the range calls for powers of two. */
static long double linear_width(const struct lp_distribution *distribution)
{
	static const int steps[] = { 1, 2, 5, 10 };
	long double range = distribution->max - distribution->min, needed = range / (MAX_LINEAR_BUCKETS - 1);
	long double nearest = LP_MIN(fabsl(distribution->min), fabsl(distribution->max));

	if (!distribution->has_fractions && range < MAX_LINEAR_BUCKETS && nearest < 0x1p64L)
		return 1;
	if (range > MAX_LINEAR_BUCKETS && range > 4 * nearest && distribution->min * distribution->max >= 0)
		return 0;
	if (range > 1000 && distribution->min * distribution->max < 0)
		return 0;
	needed = LP_MAX(needed, nearest * (distribution->has_fractions ? 1e-6L : 0x1p-60L));
	long double power = powl(10, floorl(log10l(needed)));
	size_t step = 0;

	while (step + 1 < LP_COUNT(steps) && power * steps[step] < needed)
		step++;
	return power * steps[step];
}

/* The borders are ..., -4, -2, -1, 0, 1, 2, 4, ... */
static struct lp_bucket power_bucket(long double number)
{
	int exponent;

	if (number >= -1 && number < 1)
		return number < 0 ? (struct lp_bucket){ -1, .to = 0 } : (struct lp_bucket){ 0, .to = 1 };
	long double fraction = frexpl(number, &exponent), power = ldexpl(1, exponent - (fraction == -0.5L));

	return number > 0 ? (struct lp_bucket){ power / 2, .to = power }
			  : (struct lp_bucket){ -power, .to = -power / 2 };
}

/* Fractional borders are rounded to doubles, as the numbers were, so that 0.3 falls at the border 0.3. */
static long double border(long double index, long double width)
{
	return width < 1 ? (double)(index / roundl(1 / width)) : index * width;
}

static struct lp_bucket bucket_of(long double number, long double width)
{
	if (width == 0)
		return power_bucket(number);
	long double index = floorl(number / width);

	index += (border(index + 1, width) <= number) - (border(index, width) > number);
	return (struct lp_bucket){ border(index, width), .to = border(index + 1, width) };
}

void lp_distribution_buckets(struct lp_distribution *distribution, struct lp_buckets *buckets)
{
	if (!distribution->count)
		return;
	long double width = linear_width(distribution);
	struct lp_bucket *bucket = LP_PUSH(buckets, bucket_of(distribution->min, width));

	sort(distribution);
	LP_EACH(entry, &distribution->sorted) {
		while (entry->number >= bucket->to && bucket->to > bucket->from)
			bucket = LP_PUSH(buckets, bucket_of(bucket->to, width));
		bucket->count += entry->count;
		bucket->sum += entry->number * entry->count;
	}
}

void lp_distribution_values(struct lp_distribution *distribution, struct lp_buckets *buckets)
{
	sort(distribution);
	LP_EACH(entry, &distribution->sorted)
		LP_PUSH(buckets, { entry->number, entry->number, entry->count, entry->number * entry->count });
}

void lp_distribution_release(struct lp_distribution *distribution)
{
	lp_map_release(&distribution->counts);
	LP_RELEASE(&distribution->sorted);
}

void lp_text_number(struct lp_text *out, long double number)
{
	if (number == floorl(number) && fabsl(number) <= 0x1p65L)
		lp_text_printf(out, "%.0Lf", number + 0.0L);
	else
		lp_text_double(out, (double)LP_MAX(LP_MIN(number, __DBL_MAX__), -__DBL_MAX__));
}

void lp_text_duration(struct lp_text *out, long double nanoseconds)
{
	static const char *const units[] = { "ns", "us", "ms", "s" };
	long double amount = nanoseconds;
	size_t unit = 0;

	for (; unit + 1 < LP_COUNT(units) && amount >= 999.5L; unit++)
		amount /= 1000;
	lp_text_printf(out, "%.*Lf %s", !unit || amount >= 99.95L ? 0 : amount >= 9.995L ? 1 : 2, amount, units[unit]);
}
