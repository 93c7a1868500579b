/*
 * The rows of a table that shows no code and no stacks, of which there may be millions. Each is only a count and the
 * key of its values, and becomes a struct lp_table_row for as long as a view looks at it.
 */
#pragma once

#include "groups.h"

struct lp_counted_row {
	struct lp_count count;
	const struct lp_value *values; /* by column; NULL if the key says all about them */
};

/* One event's. */
struct lp_counted_rows {
	struct lp_map *maps; /* by worker; they own the entries */
	size_t map_count;
	LP_VECTOR(const struct lp_counted_row *) rows; /* in order, without those under the percent limit */
};

struct lp_table;

bool lp_table_only_counts(const struct lp_table *table); /* once its layout is bound */
struct lp_error *lp_table_count_values(struct lp_table *table);

/* The values borrow from the counts. */
void lp_counted_row_values(const struct lp_counted_rows *counts, const struct lp_counted_row *entry,
			   size_t column_count, struct lp_value *values);
void lp_counted_rows_release(struct lp_counted_rows *counts);
