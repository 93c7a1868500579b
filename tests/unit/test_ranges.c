/* The table of address ranges, against a search of all of them. */
#include "unit.h"

#include "internal/dwarf/ranges.h"

static const struct lp_address_range *last_to_start(const struct lp_address_ranges *unsorted, uint64_t address)
{
	const struct lp_address_range *found = NULL;

	LP_EACH(range, unsorted)
		if (range->start <= address && address < range->end && (!found || range->start >= found->start))
			found = range;
	return found;
}

static void finds_what_a_full_search_finds(void **state)
{
	uint64_t seed = 1;

	for (int round = 0; round < 200; round++) {
		LP_SCOPED_FREE struct lp_address_ranges unsorted = { 0 }, indexed = { 0 };
		uint64_t base = next_random(&seed) >> 1, spread = 1ULL << (4 + round % 40);

		for (uint32_t item = 0; item < (uint32_t)round; item++) {
			uint64_t start = base + next_random(&seed) % spread;

			LP_PUSH(&unsorted, { start, start + next_random(&seed) % (spread / 4), .item = item });
			LP_PUSH(&indexed, unsorted.items[item]);
		}
		lp_address_ranges_index(&indexed);
		for (int i = 0; i < 100; i++) {
			uint64_t address = base - 2 + next_random(&seed) % (spread * 3 / 2);
			const struct lp_address_range *expected = last_to_start(&unsorted, address);
			const struct lp_address_range *found = lp_address_ranges_find(&indexed, address);

			assert_int_equal(found ? found->item : UINT32_MAX, expected ? expected->item : UINT32_MAX);
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(finds_what_a_full_search_finds) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
