/* Cells: their identity, their order, and how functions with one name are told apart. */
#include "cells.h"

#include "internal/base/escape.h"
#include "internal/base/file.h"

enum { NANOSECONDS = 1000 * 1000 * 1000 };

void lp_cells_start(struct lp_cells *cells, const struct lp_layout *layout)
{
	*cells = (struct lp_cells){
		.layout = layout,
		.steps = { .name = layout->graph.key->name, .key = layout->graph.key },
		.by_identity = LP_MAP_OF(struct lp_cell),
	};
}

static size_t column_number(const struct lp_cells *cells, const struct lp_column *column)
{
	if (!column)
		return LP_MAX_COLUMNS + 1;
	return column == &cells->steps ? LP_MAX_COLUMNS : (size_t)(column - cells->layout->columns);
}

/* An identity holds no pointers, so it orders cells the same way in every run. */
static void start_identity(struct lp_cells *cells, const struct lp_column *column, const struct lp_value *value)
{
	cells->identity.size = 0;
	lp_write_uleb(&cells->identity, column_number(cells, column));
	lp_value_key(&cells->identity, value);
}

struct lp_cell *lp_cell_of_value(struct lp_cells *cells, const struct lp_column *column, const struct lp_value *value)
{
	start_identity(cells, column, value);
	/* Two events may spell one number differently: as two enums, or one of them in hex. */
	if (value->kind != LP_VALUE_STRING)
		lp_value_text(&cells->identity, value);
	struct lp_cell *cell = lp_map_insert(&cells->by_identity, cells->identity.data, cells->identity.size, NULL);

	cell->column = column;
	cell->value = *value;
	return cell;
}

enum whereabouts { BY_DSO, BY_FILE_NAME, BY_PATH, BY_EVERYTHING };

/* A function is known by its definition, so that its inlined and cloned copies are one; without that, by address. */
static void add_whereabouts(struct lp_text *out, const struct lp_frame *frame, enum whereabouts detail)
{
	const struct lp_function *function = frame->function;
	bool is_defined = function && function->file;

	if (detail == BY_DSO || detail == BY_EVERYTHING || !is_defined)
		lp_text_add(out, frame->location->dso ? frame->location->dso->name : "[unknown]");
	if (detail == BY_DSO || !function)
		return;
	if (!is_defined)
		lp_text_printf(out, "[%lx]", function->link_address);
	else
		lp_text_printf(out, "%s%s:%u", detail == BY_EVERYTHING ? " " : "",
			       detail == BY_FILE_NAME ? lp_basename(function->file) : function->file, function->line);
}

struct lp_cell *lp_cell_of_frame(struct lp_cells *cells, const struct lp_column *column, const struct lp_frame *frame)
{
	bool is_new;

	cells->scratch.size = 0;
	struct lp_value value = column->key->of_frame(frame, &cells->scratch);

	start_identity(cells, column, &value);
	/* Across builds a line is matched by its function, so it is one cell for each function. */
	if (column->key->reads == LP_READS_FUNCTION || (column->key->is_line && cells->layout->across_builds))
		add_whereabouts(&cells->identity, frame, BY_EVERYTHING);
	if (column == &cells->steps)
		lp_text_char(&cells->identity, frame->is_inline);

	struct lp_cell *cell = lp_map_insert(&cells->by_identity, cells->identity.data, cells->identity.size, &is_new);

	if (is_new) {
		if (value.kind == LP_VALUE_STRING)
			value.text = lp_arena_strndup(&cells->arena, value.text, value.length);
		*cell = (struct lp_cell){ column, value, frame, .is_inline = true };
	}
	cell->is_inline &= frame->is_inline;
	return cell;
}

static int compare_values(const struct lp_cell *a, const struct lp_cell *b)
{
	/* What a frame gives is terminated, and t.c:9 belongs before t.c:10. */
	if (a->frame && b->frame && a->value.kind == LP_VALUE_STRING && b->value.kind == LP_VALUE_STRING)
		return strverscmp(a->value.text, b->value.text);
	return LP_COMPARE(!a->frame, !b->frame) ?: lp_value_compare(&a->value, &b->value);
}

static int compare_cells(const void *first, const void *second, void *context)
{
	const struct lp_cell *a = *(struct lp_cell *const *)first, *b = *(struct lp_cell *const *)second;
	const struct lp_cells *cells = context;
	int order =
		LP_COMPARE(column_number(cells, a->column), column_number(cells, b->column)) ?: compare_values(a, b);
	size_t a_size, b_size;

	if (order)
		return order;
	const void *a_identity = lp_map_key(&cells->by_identity, a, &a_size);
	const void *b_identity = lp_map_key(&cells->by_identity, b, &b_size);

	return memcmp(a_identity, b_identity, LP_MIN(a_size, b_size)) ?: LP_COMPARE(a_size, b_size);
}

static size_t count_whereabouts(struct lp_cell *const *namesakes, size_t count, enum whereabouts detail)
{
	LP_SCOPED(lp_map) seen = { 0 };
	LP_SCOPED(lp_text) text = { 0 };

	for (size_t i = 0; i < count; i++) {
		text.size = 0;
		add_whereabouts(&text, namesakes[i]->frame, detail);
		lp_map_intern(&seen, lp_text_string(&text));
	}
	return seen.values.count;
}

static bool is_beside_its_dso(const struct lp_cells *cells, const struct lp_column *column)
{
	for (size_t i = 0; column != &cells->steps && i < cells->layout->column_count; i++) {
		const struct lp_sort_key *key = cells->layout->columns[i].key;

		if (key && key->is_dso && key->subject == column->key->subject)
			return true;
	}
	return false;
}

/* Says as little as tells them apart. */
static void qualify(struct lp_cells *cells, struct lp_cell *const *namesakes, size_t count)
{
	size_t functions = count_whereabouts(namesakes, count, BY_EVERYTHING);
	enum whereabouts detail = BY_DSO;

	if (functions == 1)
		return;
	while (count_whereabouts(namesakes, count, detail) < functions)
		detail++;
	if (detail == BY_DSO && is_beside_its_dso(cells, namesakes[0]->column))
		return;
	for (size_t i = 0; i < count; i++) {
		cells->scratch.size = 0;
		add_whereabouts(&cells->scratch, namesakes[i]->frame, detail);
		namesakes[i]->qualifier = lp_arena_strdup(&cells->arena, lp_text_string(&cells->scratch));
	}
}

static bool are_namesakes(const struct lp_cell *a, const struct lp_cell *b)
{
	return a->frame && a->column == b->column && a->column->key->reads == LP_READS_FUNCTION &&
	       compare_values(a, b) == 0;
}

void lp_cells_finish(struct lp_cells *cells)
{
	struct lp_cell **sorted = (struct lp_cell **)cells->by_identity.values.items;
	size_t count = cells->by_identity.values.count;

	if (count)
		qsort_r(sorted, count, sizeof(struct lp_cell *), compare_cells, cells);
	for (size_t i = 0; i < count; i++)
		sorted[i]->rank = i;
	for (size_t first = 0, end; first < count; first = end) {
		for (end = first + 1; end < count && are_namesakes(sorted[first], sorted[end]);)
			end++;
		if (end - first > 1)
			qualify(cells, sorted + first, end - first);
	}
}

void lp_cells_release(struct lp_cells *cells)
{
	lp_map_release(&cells->by_identity);
	lp_text_release(&cells->identity);
	lp_text_release(&cells->scratch);
	lp_arena_release(&cells->arena);
}

void lp_cell_text(struct lp_text *out, const struct lp_cell *cell)
{
	const struct lp_value *value = &cell->value;
	const struct lp_sort_key *key = cell->column ? cell->column->key : NULL;
	bool is_field = cell->column && !key;

	if (!is_field && value->kind == LP_VALUE_STRING)
		lp_escape_terminal(out, value->text, value->length);
	else if (!is_field && value->kind == LP_VALUE_UNAVAILABLE)
		lp_text_char(out, '-');
	else if (key && value->kind == LP_VALUE_BOOL)
		lp_text_char(out, value->unsigned_number ? 'Y' : 'N');
	else if (key && key->is_time)
		lp_text_printf(out, "%lu.%06lu", value->unsigned_number / NANOSECONDS,
			       value->unsigned_number % NANOSECONDS / 1000);
	else
		lp_value_text(out, value);
	if (cell->qualifier)
		lp_text_safef(out, " (%s)", cell->qualifier);
}
