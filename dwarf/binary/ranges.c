/* A sorted table of address ranges. */
#include "internal/dwarf/ranges.h"

/* A radix sort: qsort would spend a third of the time that one spec may take on the kernel's symbols alone. */
void lp_address_ranges_sort(struct lp_address_ranges *ranges)
{
	uint64_t differing = 0;
	bool is_sorted = true;

	for (size_t i = 1; i < ranges->count; i++) {
		differing |= ranges->items[i].start ^ ranges->items[0].start;
		is_sorted &= ranges->items[i - 1].start <= ranges->items[i].start;
	}
	if (is_sorted)
		return;
	struct lp_address_range *from = ranges->items, *to = lp_resize(NULL, ranges->capacity, sizeof(*to));

	for (unsigned int shift = 0; shift < 64; shift += 8) {
		if (!(uint8_t)(differing >> shift))
			continue;
		size_t next[257] = { 0 };

		for (size_t i = 0; i < ranges->count; i++)
			next[(uint8_t)(from[i].start >> shift) + 1]++;
		for (size_t digit = 1; digit < 256; digit++)
			next[digit] += next[digit - 1];
		for (size_t i = 0; i < ranges->count; i++)
			to[next[(uint8_t)(from[i].start >> shift)]++] = from[i];
		ranges->items = to;
		to = from;
		from = ranges->items;
	}
	free(to);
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
	size_t low = 0, high = ranges->count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (ranges->items[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	size_t place = first_open(ranges, low, address);

	return place ? &ranges->items[place - 1] : NULL;
}
