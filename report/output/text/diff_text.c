/* A comparison as text: counts and their change, then shares and theirs. */
#include "../views.h"
#include "grid.h"

#include "internal/base/escape.h"

enum { COUNT_WIDTH = 10, RATIO_WIDTH = 9, SHARE_WIDTH = 9 };

static const struct lp_figure figures[] = {
	{ "Old", COUNT_WIDTH },	     { "New", COUNT_WIDTH },	   { "Change", COUNT_WIDTH },
	{ "Change %", RATIO_WIDTH }, { "Old share", SHARE_WIDTH }, { "New share", SHARE_WIDTH },
};

static void add_change(struct lp_text *out, const uint64_t counts[LP_SIDES], int count_width, int ratio_width,
		       const struct lp_report_options *options)
{
	int64_t change = lp_change(counts);
	size_t start = out->size;

	lp_text_printf(out, "%+*ld  ", count_width, change);
	if (counts[LP_BEFORE])
		lp_text_printf(out, "%+*.2f%%", ratio_width ? ratio_width - 1 : 0, lp_change_percent(counts));
	else
		lp_text_printf(out, "%*s", ratio_width, change ? "new" : "-");
	lp_paint(out, start, change > 0 ? LP_INK_RED : change < 0 ? LP_INK_GREEN : LP_INK_PLAIN, options);
}

static void add_event_summary(struct lp_text *out, const struct lp_event_pair *pair,
			      const struct lp_report_options *options)
{
	const struct lp_event_table *old = pair->events[LP_BEFORE], *new = pair->events[LP_AFTER];

	lp_text_safef(out, "# Event '%s", (new ?: old)->event->name);
	if (old && new &&strcmp(old->event->name, new->event->name) != 0)
		lp_text_safef(out, "', was '%s", old->event->name);
	lp_text_printf(out, "'%s: %lu -> %lu hits  ",
		       !old   ? " (new only)"
		       : !new ? " (old only)"
			      : "",
		       pair->hits[LP_BEFORE], pair->hits[LP_AFTER]);
	add_change(out, pair->hits, 0, 0, options);
	lp_text_char(out, '\n');
}

static void add_rows(struct lp_text *out, const struct lp_comparison *comparison, const struct lp_event_pair *pair)
{
	const struct lp_report_options *options = comparison->tables[LP_AFTER].layout.options;
	LP_SCOPED(lp_grid) grid = { 0 };

	for (enum lp_side side = LP_BEFORE; side < LP_SIDES; side++)
		if (pair->events[side])
			lp_grid_fit_event(&grid, &comparison->tables[side].layout, pair->events[side]->event);
	LP_EACH(row, &pair->rows)
		lp_grid_fit_row(&grid, row->rows[LP_NAMING_SIDE(row->rows)]);
	if (pair->rows.count && !options->quiet) {
		lp_text_add(out, "#\n");
		lp_grid_headings(&grid, out, figures, LP_COUNT(figures));
	}
	LP_EACH(row, &pair->rows) {
		lp_text_printf(out, "  %*lu  %*lu  ", COUNT_WIDTH, row->samples[LP_BEFORE], COUNT_WIDTH,
			       row->samples[LP_AFTER]);
		add_change(out, row->samples, COUNT_WIDTH, RATIO_WIDTH, options);
		for (enum lp_side side = LP_BEFORE; side < LP_SIDES; side++)
			lp_text_printf(out, "  %*.2f%%", SHARE_WIDTH - 1, row->percent[side]);
		lp_grid_keys(&grid, out, row->rows[LP_NAMING_SIDE(row->rows)]);
	}
}

void lp_view_diff_text(const struct lp_comparison *comparison, struct lp_text *out)
{
	const struct lp_report_options *options = comparison->tables[LP_AFTER].layout.options;

	for (enum lp_side side = LP_BEFORE; side < LP_SIDES && !options->quiet; side++) {
		const struct lp_table *table = &comparison->tables[side];

		lp_text_add(out, side == LP_BEFORE ? "# Old: " : "# New: ");
		lp_text_safef(out, "%s, ", comparison->paths[side]);
		lp_text_totals(out, table, NULL);
		lp_text_char(out, '\n');
	}
	LP_EACH(pair, &comparison->events) {
		if (!options->quiet || pair != comparison->events.items)
			lp_text_char(out, '\n');
		if (!options->quiet)
			add_event_summary(out, pair, options);
		add_rows(out, comparison, pair);
	}
}
