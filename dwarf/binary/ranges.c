/* A sorted table of address ranges. */
#include "internal/dwarf/ranges.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

static bool is_sorted(const struct lp_address_ranges *ranges)
{
	for (size_t i = 1; i < ranges->count; i++)
		if (ranges->items[i - 1].start > ranges->items[i].start)
			return false;
	return true;
}

/*
 * A radix sort: qsort would spend a third of the time that one spec may take on the kernel's symbols alone. The top
 * digits of one binary's addresses rarely matter, so it stops as soon as it can.
 */
void lp_address_ranges_sort(struct lp_address_ranges *ranges)
{
	LP_SCOPED_FREE struct lp_address_range *spare = NULL;

	for (unsigned int shift = 0; !is_sorted(ranges); shift += DIGIT_BITS) {
		struct lp_address_range *from = ranges->items,
					*to = spare ?: lp_resize(NULL, ranges->capacity, sizeof(*to));
		uint32_t next[DIGITS + 1] = { 0 };

		for (size_t i = 0; i < ranges->count; i++)
			next[(from[i].start >> shift) % DIGITS + 1]++;
		for (size_t digit = 1; digit < DIGITS; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < ranges->count; i++)
			to[next[(from[i].start >> shift) % DIGITS]++] = from[i];
		ranges->items = to;
		spare = from;
	}
}

/* Places count from 1, so that 0 is none. */
static size_t first_open(const struct lp_address_ranges *ranges, size_t place, uint64_t address)
{
	while (place && ranges->items[place - 1].end <= address)
		place = ranges->items[place - 1].outer;
	return place;
}

void lp_address_ranges_index(struct lp_address_ranges *ranges)
{
	lp_address_ranges_sort(ranges);
	for (size_t i = 0; i < ranges->count; i++)
		ranges->items[i].outer = first_open(ranges, i, ranges->items[i].start);
}

const struct lp_address_range *lp_address_ranges_find(const struct lp_address_ranges *ranges, uint64_t address)
{
	size_t place = first_open(ranges, LP_COUNT_BEGUN(ranges, address), address);

	return place ? &ranges->items[place - 1] : NULL;
}
