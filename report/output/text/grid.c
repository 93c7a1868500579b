/* Aligned columns of text. */
#include "grid.h"

#include "internal/base/escape.h"
#include "internal/base/string.h"

/* A longer cell is printed whole, and pushes the rest of its own line only. */
enum { MAX_WIDTH = 64 };

static size_t width_of(const struct lp_text *text)
{
	size_t width = 0;

	for (size_t i = 0; i < text->size; i++)
		width += (text->data[i] & 0xc0) != 0x80;
	return width;
}

static const char *privilege_mark(const struct lp_dso *dso)
{
	if (!dso)
		return "[?] ";
	if (dso->is_guest)
		return dso->is_kernel ? "[g] " : "[u] ";
	return dso->is_kernel ? "[k] " : "[.] ";
}

static void spell_cell(struct lp_text *text, const struct lp_cell *cell)
{
	const struct lp_sort_key *key = cell->frame ? cell->column->key : NULL;

	text->size = 0;
	if (key && key->reads == LP_READS_FUNCTION && key->subject != LP_OF_PARENT)
		lp_text_add(text, privilege_mark(cell->frame->location->dso));
	lp_cell_text(text, cell);
	if (key && key->reads == LP_READS_FUNCTION && cell->is_inline)
		lp_text_add(text, " (inline)");
}

static void spell_heading(struct lp_text *text, const struct lp_column *column)
{
	text->size = 0;
	lp_text_safe(text, column->key ? column->key->heading : column->name);
}

void lp_grid_fit_event(struct lp_grid *grid, const struct lp_layout *layout, const struct lp_event *event)
{
	grid->layout = layout;
	for (size_t i = 0; i < layout->column_count; i++) {
		spell_heading(&grid->scratch, &layout->columns[i]);
		if (lp_column_applies(&layout->columns[i], event))
			grid->widths[i] = LP_MAX(grid->widths[i], width_of(&grid->scratch));
	}
}

void lp_grid_fit_row(struct lp_grid *grid, const struct lp_table_row *row)
{
	for (size_t i = 0; i < grid->layout->column_count; i++) {
		if (!grid->widths[i])
			continue;
		spell_cell(&grid->scratch, row->cells[i]);
		size_t width = LP_MIN(width_of(&grid->scratch), (size_t)MAX_WIDTH);

		grid->widths[i] = LP_MAX(grid->widths[i], width);
	}
}

/* Adds the scratch text as a column. Its padding is owed to the next column, so that no line ends in blanks. */
static void add_column(struct lp_grid *grid, struct lp_text *out, size_t column, size_t *owed)
{
	lp_text_repeat(out, ' ', *owed + 2);
	lp_text_bytes(out, grid->scratch.data, grid->scratch.size);
	size_t width = width_of(&grid->scratch);

	*owed = grid->widths[column] - LP_MIN(width, grid->widths[column]);
}

static void add_names(struct lp_grid *grid, struct lp_text *out, const struct lp_figure *figures, size_t count)
{
	size_t start = out->size, owed = 0;

	for (size_t i = 0; i < count; i++)
		lp_text_printf(out, "%s%*s", i ? "  " : "# ", figures[i].width, figures[i].heading);
	for (size_t i = 0; i < grid->layout->column_count; i++) {
		spell_heading(&grid->scratch, &grid->layout->columns[i]);
		if (grid->widths[i])
			add_column(grid, out, i, &owed);
	}
	lp_paint(out, start, LP_INK_BOLD, grid->layout->options);
}

static void add_rule(struct lp_grid *grid, struct lp_text *out, const struct lp_figure *figures, size_t count)
{
	size_t start = out->size;

	for (size_t i = 0; i < count; i++) {
		lp_text_add(out, i ? "  " : "# ");
		lp_text_repeat(out, '.', figures[i].width);
	}
	for (size_t i = 0; i < grid->layout->column_count; i++) {
		lp_text_add(out, grid->widths[i] ? "  " : "");
		lp_text_repeat(out, '.', grid->widths[i]);
	}
	lp_paint(out, start, LP_INK_FAINT, grid->layout->options);
}

void lp_grid_headings(struct lp_grid *grid, struct lp_text *out, const struct lp_figure *figures, size_t count)
{
	add_names(grid, out, figures, count);
	lp_text_char(out, '\n');
	add_rule(grid, out, figures, count);
	lp_text_add(out, "\n#\n");
}

void lp_grid_keys(struct lp_grid *grid, struct lp_text *out, const struct lp_table_row *row)
{
	size_t owed = 0;

	for (size_t i = 0; i < grid->layout->column_count; i++) {
		spell_cell(&grid->scratch, row->cells[i]);
		if (grid->widths[i])
			add_column(grid, out, i, &owed);
	}
	lp_text_char(out, '\n');
}

void lp_grid_release(struct lp_grid *grid)
{
	lp_text_release(&grid->scratch);
}

void lp_paint(struct lp_text *out, size_t since, enum lp_ink ink, const struct lp_report_options *options)
{
	static const char *const codes[] = {
		[LP_INK_BOLD] = "\033[1m",
		[LP_INK_FAINT] = "\033[2m",
		[LP_INK_RED] = "\033[31m",
		[LP_INK_GREEN] = "\033[32m",
	};

	if (!options->colour || ink == LP_INK_PLAIN)
		return;
	size_t painted = out->size - since, code_size = strlen(codes[ink]);

	lp_text_add(out, codes[ink]);
	memmove(out->data + since + code_size, out->data + since, painted);
	memcpy(out->data + since, codes[ink], code_size);
	lp_text_add(out, "\033[m");
}

void lp_text_share(struct lp_text *out, double percent, int width, const struct lp_report_options *options)
{
	size_t start = out->size;

	lp_text_printf(out, "%*.2f%%", width ? width - 1 : 0, percent);
	lp_paint(out, start, percent >= 5 ? LP_INK_RED : percent >= 0.5 ? LP_INK_GREEN : LP_INK_PLAIN, options);
}

void lp_text_totals(struct lp_text *out, const struct lp_table *table, const struct lp_event_table *event)
{
	const struct lp_analysis *analysis = table->analysis;
	uint64_t kept = event ? event->event->samples : analysis->kept,
		 lost = event ? event->event->lost : analysis->lost;
	uint64_t filtered = event ? event->hits : table->hits;

	lp_text_printf(out, "%lu hit%s kept, %s%lu lost", kept, lp_plural(kept),
		       lost && analysis->lost_is_bound ? "up to " : "", lost);
	if (filtered != kept)
		lp_text_printf(out, "; the filters leave %lu", filtered);
}

void lp_text_event_name(struct lp_text *out, const struct lp_event *event)
{
	if (event->group && !event->probe)
		lp_text_safef(out, "%s:", event->group);
	lp_text_safe(out, event->name);
}
