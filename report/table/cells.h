/* The distinct values of a table's columns and the distinct labels of its call graphs, each held once. */
#pragma once

#include "internal/base/map.h"
#include "layout.h"

struct lp_cell {
	const struct lp_column *column; /* NULL for a label that no sort key made */
	struct lp_value value;
	const struct lp_frame *frame; /* one of the frames that it describes, or NULL */
	bool is_inline;		      /* wherever it was seen */

	/* Set by lp_cells_finish(). */
	size_t rank;	       /* among all cells; within a column, this is the order of the values */
	const char *qualifier; /* where it is, if another function has the same name; else NULL. Not escaped. */
};

struct lp_cells {
	const struct lp_layout *layout;
	struct lp_column steps; /* the column that the labels of call graphs belong to */
	struct lp_map by_identity;
	struct lp_text identity, scratch;
	struct lp_arena arena;
};

void lp_cells_start(struct lp_cells *cells, const struct lp_layout *layout);

/* The cell borrows from the value. */
struct lp_cell *lp_cell_of_value(struct lp_cells *cells, const struct lp_column *column, const struct lp_value *value);
struct lp_cell *lp_cell_of_frame(struct lp_cells *cells, const struct lp_column *column, const struct lp_frame *frame);

/* After the last new cell. Nothing that it sets depends on the order in which they came. */
void lp_cells_finish(struct lp_cells *cells);
void lp_cells_release(struct lp_cells *cells);

/* Safe for a terminal. A function has its qualifier, and no mark of being inlined. */
void lp_cell_text(struct lp_text *out, const struct lp_cell *cell);
