/*
 * The commonest of some values, in bounded memory. Up to `limit` distinct values every count is exact. Past that, the
 * rarer half is forgotten whenever the limit is reached, so a value that comes later has a count of "at least".
 */
#pragma once

#include "internal/base/map.h"
#include "internal/dwarf/value.h"

struct lp_value_count {
	struct lp_value value;
	uint64_t count;
	bool is_exact;
};

/* Start it with its limit, and the rest zeroed. */
struct lp_commonest {
	size_t limit;
	bool has_forgotten;
	struct lp_map counts;
	struct lp_text key;
};

struct lp_value_counts {
	const struct lp_value_count *const *items;
	size_t count;
};

void lp_commonest_add(struct lp_commonest *commonest, const struct lp_value *value);

/* Commonest first, then in the order of the values. Valid until the next change. */
struct lp_value_counts lp_commonest_sort(struct lp_commonest *commonest);

void lp_commonest_release(struct lp_commonest *commonest);
