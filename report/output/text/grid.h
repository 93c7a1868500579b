/* Aligned columns of text, for the views that a terminal shows. */
#pragma once

#include "../../table/table.h"

/* The headings of the columns of figures, which come before those of the sort keys. */
struct lp_figure {
	const char *heading;
	int width;
};

struct lp_grid {
	const struct lp_layout *layout;
	size_t widths[LP_MAX_COLUMNS]; /* 0 for a column that is left out */
	struct lp_text scratch;
};

/* Makes room for the columns that apply to the event, and for each row. Both may be called again. */
void lp_grid_fit_event(struct lp_grid *grid, const struct lp_layout *layout, const struct lp_event *event);
void lp_grid_fit_row(struct lp_grid *grid, const struct lp_table_row *row);

void lp_grid_headings(struct lp_grid *grid, struct lp_text *out, const struct lp_figure *figures, size_t count);
void lp_grid_keys(struct lp_grid *grid, struct lp_text *out, const struct lp_table_row *row); /* and the line's end */

void lp_grid_release(struct lp_grid *grid);
LP_DEFINE_SCOPED_VALUE(lp_grid)

enum lp_ink { LP_INK_PLAIN, LP_INK_BOLD, LP_INK_FAINT, LP_INK_RED, LP_INK_GREEN };

/* Colours the text that has been added since out had that size, if the options ask for colour. */
void lp_paint(struct lp_text *out, size_t since, enum lp_ink ink, const struct lp_report_options *options);

/* "12.50%", right-aligned; red from 5% and green from 0.5%, as in perf. */
void lp_text_share(struct lp_text *out, double percent, int width, const struct lp_report_options *options);

/* "1 hit kept, 0 lost", and how many the filters leave if that is fewer. With no event, of them all. */
void lp_text_totals(struct lp_text *out, const struct lp_table *table, const struct lp_event_table *event);

/* GROUP:NAME, but without the group that a session made up for its probes. */
void lp_text_event_name(struct lp_text *out, const struct lp_event *event);
