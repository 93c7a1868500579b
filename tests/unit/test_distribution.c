/* Percentiles and buckets, against a sorted list of the numbers. */
#include "unit.h"

#include "internal/report/distribution.h"

#include <math.h>

static int by_value(const void *first, const void *second)
{
	return LP_COMPARE(*(const long double *)first, *(const long double *)second);
}

static long double random_number(uint64_t *seed, unsigned int kind)
{
	uint64_t bits = next_random(seed);

	switch (kind) {
	case 0:
		return bits % 7;
	case 1:
		return (int64_t)bits >> next_random(seed) % 64;
	case 2:
		return UINT64_MAX - bits % 50;
	case 3:
		return 1000000 + bits % 3000;
	case 4:
		return (double)(bits % 100) / 10 - 3;
	case 5:
		return ldexp((double)(int64_t)bits, (int)(next_random(seed) % 1900) - 1000);
	case 6:
		return (double)(bits % 1000) * 1e-12;
	default:
		return 0.25;
	}
}

static void check_buckets(struct lp_distribution *distribution, const long double *sorted, size_t count)
{
	LP_SCOPED_FREE struct lp_buckets buckets = { 0 };
	size_t taken = 0;

	lp_distribution_buckets(distribution, &buckets);
	assert_true(buckets.items[0].count && buckets.items[buckets.count - 1].count);
	LP_EACH(bucket, &buckets) {
		assert_true(bucket == buckets.items || bucket->from == bucket[-1].to);
		for (size_t i = 0; i < bucket->count; i++, taken++)
			assert_true(taken < count && bucket->from <= sorted[taken] && sorted[taken] < bucket->to);
	}
	assert_int_equal(taken, count);
}

static void percentiles_are_nearest_ranks_and_buckets_hold_their_numbers(void **state)
{
	uint64_t seed = 1;

	for (unsigned int round = 0; round < 400; round++) {
		LP_SCOPED(lp_distribution) distribution = { 0 };
		size_t count = 1 + next_random(&seed) % (round % 3 ? 1000 : 4);
		long double sorted[1000];

		for (size_t i = 0; i < count; i++)
			lp_distribution_add(&distribution, sorted[i] = random_number(&seed, round % 8));
		qsort(sorted, count, sizeof(*sorted), by_value);
		for (size_t permille = 0; permille <= 1000; permille += 37)
			assert_true(lp_distribution_percentile(&distribution, (double)permille / 10) ==
				    sorted[permille ? (permille * count + 999) / 1000 - 1 : 0]);
		assert_true(distribution.max == sorted[count - 1]);
		check_buckets(&distribution, sorted, count);
	}
}

static void too_many_distinct_numbers_are_rounded_within_the_bound(void **state)
{
	const uint64_t count = LP_EXACT_VALUES + 1000, first = 1000001;
	LP_SCOPED(lp_distribution) distribution = { 0 };

	for (uint64_t i = 0; i < count; i++)
		lp_distribution_add(&distribution, first + i);
	assert_true(distribution.is_rounded && distribution.counts.values.count < 10000);
	assert_true(lp_distribution_percentile(&distribution, 0) == first);
	assert_true(lp_distribution_percentile(&distribution, 100) == first + count - 1);
	assert_true(fabsl(lp_distribution_percentile(&distribution, 50) / (first + count / 2.0L) - 1) < 0.0005);
}

static void durations_have_three_digits(void **state)
{
	static const struct {
		uint64_t nanoseconds;
		const char *text;
	} cases[] = {
		{ 0, "0 ns" },	       { 999, "999 ns" },	{ 1000, "1.00 us" },	     { 9996, "10.0 us" },
		{ 999600, "1.00 ms" }, { 123456789, "123 ms" }, { 4000000000000, "4000 s" },
	};

	for (size_t i = 0; i < LP_COUNT(cases); i++) {
		LP_SCOPED(lp_text) text = { 0 };

		lp_text_duration(&text, cases[i].nanoseconds);
		assert_string_equal(lp_text_string(&text), cases[i].text);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(percentiles_are_nearest_ranks_and_buckets_hold_their_numbers),
		cmocka_unit_test(too_many_distinct_numbers_are_rounded_within_the_bound),
		cmocka_unit_test(durations_have_three_digits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
