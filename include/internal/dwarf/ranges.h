/* Finding which of many address ranges holds an address. They may nest and overlap. */
#pragma once

#include "internal/base/vector.h"

struct lp_address_range {
	uint64_t start, end;
	uint32_t item;	/* the caller's */
	uint32_t outer; /* set by lp_address_ranges_index() */
};

struct lp_address_ranges {
	LP_ITEMS(struct lp_address_range);
};

/* By start. Ranges that start together keep their order. */
void lp_address_ranges_sort(struct lp_address_ranges *ranges);

/* Sorts them and prepares for lookups. */
void lp_address_ranges_index(struct lp_address_ranges *ranges);

/* Of the ranges that hold the address, the one that starts last; NULL for none. */
const struct lp_address_range *lp_address_ranges_find(const struct lp_address_ranges *ranges, uint64_t address);

/* How many entries of a vector begin at or before a point. Each starts with its address or time, in that order. */
#define LP_COUNT_BEGUN(vector, point) LP_COUNT_LEADING(lp_entry, vector, *(const uint64_t *)lp_entry <= (point))
