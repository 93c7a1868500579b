/* The report as text, laid out like perf report --stdio. */
#include "../views.h"
#include "grid.h"

#include "internal/report/analysis.h"

enum { SHARE_WIDTH = 8, COUNT_WIDTH = 12 };

static void add_event_summary(struct lp_text *out, const struct lp_table *table, const struct lp_event_table *event)
{
	enum lp_report_mode mode = table->layout.mode;

	lp_text_add(out, "# Event '");
	lp_text_event_name(out, event->event);
	lp_text_add(out, "': ");
	lp_text_totals(out, table, event);
	if (event->cut_stacks)
		lp_text_printf(out, "; %lu with a stack that is cut short", event->cut_stacks);
	lp_text_char(out, '\n');
	if (mode == LP_MODE_BRANCHES)
		lp_text_printf(out, "# Branches: %lu\n", event->count.samples);
	else if (event->count.period != event->count.samples)
		lp_text_printf(out, "# %s: %lu\n", mode == LP_MODE_MEMORY ? "Total weight" : "Event count (approx.)",
			       event->count.period);
}

static void add_headings(struct lp_text *out, struct lp_grid *grid, const struct lp_event_table *event)
{
	const struct lp_report_options *options = grid->layout->options;
	struct lp_figure figures[4] = { { event->has_children ? "Children" : "Overhead", SHARE_WIDTH } };
	size_t count = 1;

	if (event->has_children)
		figures[count++] = (struct lp_figure){ "Self", SHARE_WIDTH };
	if (options->show_samples)
		figures[count++] = (struct lp_figure){ "Samples", COUNT_WIDTH };
	if (options->show_period)
		figures[count++] = (struct lp_figure){ "Period", COUNT_WIDTH };
	lp_text_add(out, "#\n");
	lp_grid_headings(grid, out, figures, count);
}

static void add_figures(struct lp_text *out, const struct lp_report_options *options,
			const struct lp_event_table *event, const struct lp_table_row *row)
{
	if (event->has_children)
		lp_text_share(out, lp_percent(row->total.period, event->count.period), SHARE_WIDTH + 2, options);
	lp_text_share(out, lp_percent(row->self.period, event->count.period), SHARE_WIDTH + 2, options);
	if (options->show_samples)
		lp_text_printf(out, "  %*lu", COUNT_WIDTH, row->self.samples);
	if (options->show_period)
		lp_text_printf(out, "  %*lu", COUNT_WIDTH, row->self.period);
}

static struct lp_error *add_rows(struct lp_text *out, struct lp_grower *grower, const struct lp_event_table *event)
{
	const struct lp_table *table = grower->table;
	const struct lp_layout *layout = &table->layout;
	LP_SCOPED(lp_grid) grid = { 0 };
	struct lp_row_room room;
	const struct lp_table_row *row;

	lp_grid_fit_event(&grid, layout, event->event);
	for (size_t i = 0; (row = lp_table_row_at(table, event, i, &room)); i++)
		lp_grid_fit_row(&grid, row);
	for (size_t i = 0; (row = lp_table_row_at(table, event, i, &room)); i++) {
		if (!i && !layout->options->quiet)
			add_headings(out, &grid, event);
		add_figures(out, layout->options, event, row);
		lp_grid_keys(&grid, out, row);
		if (row->has_graph)
			lp_graph_text(out, grower, event, row);
		LP_TRY(lp_view_pass_on(table, out));
	}
	return NULL;
}

struct lp_error *lp_view_text(const struct lp_table *table, struct lp_text *out)
{
	LP_SCOPED(lp_grower) grower = { .table = table };
	bool quiet = table->layout.options->quiet;

	if (!quiet)
		lp_text_observed(out, "# While recording, ", table->analysis->observed, "\n");
	if (!quiet && (table->events.count != 1 || table->events.items[0].event->lost != table->analysis->lost)) {
		lp_text_add(out, "# In all: ");
		lp_text_totals(out, table, NULL);
		lp_text_add(out, "\n\n");
	}
	LP_EACH(event, &table->events) {
		if (event != table->events.items)
			lp_text_char(out, '\n');
		if (!quiet)
			add_event_summary(out, table, event);
		LP_TRY(add_rows(out, &grower, event));
	}
	return NULL;
}
