/* A table from start to end: open the captures, group the hits, make the rows, order them. */
#include "table.h"

static int compare_cells(const struct lp_table_row *a, const struct lp_table_row *b, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (a->cells[i] != b->cells[i])
			return LP_COMPARE(a->cells[i]->rank, b->cells[i]->rank);
	return 0;
}

static int compare_rows(const void *first, const void *second, void *context)
{
	const struct lp_table_row *a = *(struct lp_table_row *const *)first, *b = *(struct lp_table_row *const *)second;
	const struct lp_layout *layout = context;
	int order = compare_cells(a, b, layout->ordering_columns) ?: LP_COMPARE(b->total.period, a->total.period);

	return order ?: LP_COMPARE(b->self.period, a->self.period) ?: compare_cells(a, b, layout->column_count);
}

static void order_rows(struct lp_layout *layout, struct lp_event_table *event)
{
	LP_EACH_VALUE(struct lp_table_row, row, &event->row_map)
		if (lp_percent(row->total.period, event->count.period) >= layout->percent_limit)
			LP_PUSH(&event->rows, row);
	if (event->rows.count)
		qsort_r(event->rows.items, event->rows.count, sizeof(struct lp_table_row *), compare_rows, layout);
}

static struct lp_error *add_rows_by_groups(struct lp_table *table)
{
	LP_TRY(lp_groups_collect(table->analysis, &table->layout, &table->groups));
	LP_EACH(group, &table->groups) /* branches make a stack too */
		table->events.items[(*group)->key->event->index].has_stacks |= (*group)->key->has_stack;
	LP_EACH(event, &table->events)
		event->has_children = event->has_stacks && table->layout.shows_children;
	lp_cells_start(&table->cells, &table->layout);
	lp_table_add_rows(table);
	lp_cells_finish(&table->cells);
	LP_EACH(event, &table->events) {
		event->hits = table->groups.hits[event->event->index];
		order_rows(&table->layout, event);
	}
	return NULL;
}

struct lp_error *lp_table_read(struct lp_table *table, const struct lp_strings *paths)
{
	struct lp_analysis_options options = lp_layout_analysis_options(&table->layout);

	LP_TRY(lp_analysis_open(paths, &options, &table->analysis));
	LP_TRY(lp_layout_bind(&table->layout, table->analysis));
	LP_EACH(event, &table->analysis->events)
		LP_PUSH(&table->events, { .event = *event,
					  .has_stacks = lp_event_has_stacks(*event),
					  .has_children = lp_event_has_stacks(*event) && table->layout.shows_children,
					  .row_map = LP_MAP_OF(struct lp_table_row) });
	LP_TRY(lp_table_only_counts(table) ? lp_table_count_values(table) : add_rows_by_groups(table));
	LP_EACH(event, &table->events)
		table->hits += event->hits;
	return NULL;
}

const struct lp_table_row *lp_table_row_at(const struct lp_table *table, const struct lp_event_table *event,
					   size_t place, struct lp_row_room *room)
{
	if (place >= event->counts.rows.count)
		return place < event->rows.count ? event->rows.items[place] : NULL;

	const struct lp_counted_row *entry = event->counts.rows.items[place];
	struct lp_value values[LP_MAX_COLUMNS];

	lp_counted_row_values(&event->counts, entry, table->layout.column_count, values);
	for (size_t i = 0; i < table->layout.column_count; i++) {
		room->cells[i] = (struct lp_cell){ &table->layout.columns[i], .value = values[i] };
		room->pointers[i] = &room->cells[i];
	}
	room->row = (struct lp_table_row){ room->pointers, .self = entry->count, .total = entry->count };
	return &room->row;
}

void lp_table_release(struct lp_table *table)
{
	LP_EACH(event, &table->events) {
		LP_RELEASE(&event->rows);
		lp_map_release(&event->row_map);
		lp_counted_rows_release(&event->counts);
	}
	LP_RELEASE(&table->events);
	LP_RELEASE(&table->chains);
	lp_arena_release(&table->arena);
	lp_cells_release(&table->cells);
	lp_groups_release(&table->groups);
	lp_analysis_free(table->analysis);
	lp_layout_release(&table->layout);
}
