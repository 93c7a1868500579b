/* Matching two tables. A rebuild moves addresses and lines, so code is matched by function and relative line. */
#include "comparison.h"

#include "internal/base/file.h"

/* What rows must share to be matched. Each pass takes the rows that the one before left over. */
enum likeness { SAME_PLACE, SAME_DSO_AND_FILE, SAME_FILE, SAME_NAME, LIKENESSES };

static bool names_code(const struct lp_cell *cell)
{
	return cell->frame && (cell->column->key->is_line || cell->column->key->reads == LP_READS_FUNCTION);
}

static const struct lp_function *function_of(const struct lp_cell *cell)
{
	return names_code(cell) ? cell->frame->function : NULL;
}

static uint64_t position_of(const struct lp_function *function)
{
	return !function ? 0 : function->file ? function->line : function->link_address;
}

static void add_cell_key(struct lp_text *key, const struct lp_cell *cell, enum likeness likeness)
{
	const struct lp_function *function = function_of(cell);
	bool is_line = cell->frame && cell->column->key->is_line;

	if (is_line) {
		lp_frame_relative_line(key, cell->frame);
		lp_text_char(key, '\0');
	}
	if (!is_line || likeness == SAME_PLACE)
		lp_value_key(key, &cell->value);
	if (!names_code(cell))
		return;
	if (likeness <= SAME_DSO_AND_FILE && cell->frame->location->dso)
		lp_write_string(key, cell->frame->location->dso->name);
	if (likeness <= SAME_FILE && function && function->file)
		lp_write_string(key, lp_basename(function->file));
	if (likeness == SAME_PLACE)
		lp_write_uleb(key, position_of(function));
}

struct candidates {
	LP_VECTOR(struct lp_row_pair *) sides[LP_SIDES];
};

static void gather_unmatched(struct lp_event_pair *event, size_t column_count, enum likeness likeness,
			     struct lp_map *alike)
{
	LP_SCOPED(lp_text) key = { 0 };

	LP_EACH(pair, &event->rows) {
		enum lp_side side = LP_NAMING_SIDE(pair->rows);

		if (!pair->rows[LP_BEFORE] == !pair->rows[LP_AFTER])
			continue;
		key.size = 0;
		for (size_t i = 0; i < column_count; i++)
			add_cell_key(&key, pair->rows[side]->cells[i], likeness);
		struct candidates *candidates = lp_map_insert(alike, key.data, key.size, NULL);

		LP_PUSH(&candidates->sides[side], pair);
	}
}

static int in_order_of_definition(const void *first, const void *second, void *column_count)
{
	const struct lp_row_pair *a = *(struct lp_row_pair *const *)first, *b = *(struct lp_row_pair *const *)second;
	enum lp_side side = LP_NAMING_SIDE(a->rows);
	int order = 0;

	for (size_t i = 0; !order && i < *(size_t *)column_count; i++)
		order = LP_COMPARE(position_of(function_of(a->rows[side]->cells[i])),
				   position_of(function_of(b->rows[side]->cells[i])));
	return order ?: LP_COMPARE(a->found, b->found);
}

/* Overloads share their name and their file, but an edit seldom changes their order. */
static void match_candidates(struct candidates *candidates, size_t column_count, enum likeness likeness)
{
	size_t count = candidates->sides[LP_BEFORE].count;

	if (count != candidates->sides[LP_AFTER].count || (count > 1 && likeness == SAME_NAME))
		return;
	for (enum lp_side side = LP_BEFORE; side < LP_SIDES; side++)
		qsort_r(candidates->sides[side].items, count, sizeof(struct lp_row_pair *), in_order_of_definition,
			&column_count);
	for (size_t i = 0; i < count; i++)
		candidates->sides[LP_BEFORE].items[i]->rows[LP_AFTER] =
			LP_TAKE(candidates->sides[LP_AFTER].items[i]->rows[LP_AFTER]);
}

static void match_rows(struct lp_event_pair *event, size_t column_count, enum likeness likeness)
{
	LP_SCOPED(lp_map) alike = LP_MAP_OF(struct candidates);

	gather_unmatched(event, column_count, likeness, &alike);
	LP_EACH_VALUE(struct candidates, candidates, &alike) {
		match_candidates(candidates, column_count, likeness);
		LP_RELEASE(&candidates->sides[LP_BEFORE]);
		LP_RELEASE(&candidates->sides[LP_AFTER]);
	}
}

static int largest_change_first(const void *first, const void *second)
{
	const struct lp_row_pair *a = first, *b = second;

	return LP_COMPARE(llabs(lp_change(b->samples)), llabs(lp_change(a->samples))) ?: LP_COMPARE(a->found, b->found);
}

static void count_rows(struct lp_event_pair *event, double percent_limit)
{
	size_t kept = 0;

	LP_EACH(pair, &event->rows) {
		for (enum lp_side side = LP_BEFORE; side < LP_SIDES; side++) {
			if (!pair->rows[side])
				continue;
			pair->samples[side] = pair->rows[side]->total.samples;
			pair->percent[side] =
				lp_percent(pair->rows[side]->total.period, event->events[side]->count.period);
		}
		if ((pair->rows[LP_BEFORE] || pair->rows[LP_AFTER]) &&
		    LP_MAX(pair->percent[LP_BEFORE], pair->percent[LP_AFTER]) >= percent_limit)
			event->rows.items[kept++] = *pair;
	}
	event->rows.count = kept;
	LP_SORT(&event->rows, largest_change_first);
}

static void pair_rows(struct lp_event_pair *pair, size_t column_count)
{
	for (enum lp_side side = LP_BEFORE; side < LP_SIDES; side++) {
		if (!pair->events[side])
			continue;
		pair->hits[side] = pair->events[side]->hits;
		pair->lost[side] = pair->events[side]->event->lost;
		LP_EACH(row, &pair->events[side]->rows)
			LP_PUSH(&pair->rows, { .found = pair->rows.count })->rows[side] = *row;
	}
	for (enum likeness likeness = 0; likeness < LIKENESSES; likeness++)
		match_rows(pair, column_count, likeness);
}

static bool is_paired(const struct lp_comparison *comparison, const struct lp_event_table *event)
{
	return LP_ANY(pair, &comparison->events, pair->events[LP_BEFORE] == event || pair->events[LP_AFTER] == event);
}

static void add_name(struct lp_text *out, const struct lp_table *table, const struct lp_event_table *event)
{
	lp_text_add(out, event->event->name);
}

/* A probe is named after its line unless its spec names it, so the name can change when the source above it does. */
static void add_probed_line(struct lp_text *out, const struct lp_table *table, const struct lp_event_table *event)
{
	LP_SCOPED(lp_text) line = { 0 };

	if (!event->event->probe)
		return;
	/* Of the lines of its sites, the first by name, so that the choice does not depend on the workers. */
	LP_EACH(item, &table->groups) {
		const struct lp_group_key *key = (*item)->key;

		if (key->event != event->event)
			continue;
		line.size = 0;
		lp_frame_relative_line(&line, &key->code->frames[0]);
		if (!out->size || strcmp(lp_text_string(&line), lp_text_string(out)) < 0) {
			out->size = 0;
			lp_text_add(out, lp_text_string(&line));
		}
	}
}

static void add_whether_alone(struct lp_text *out, const struct lp_table *table, const struct lp_event_table *event)
{
	lp_text_add(out, table->events.count == 1 ? "alone" : "");
}

/* Pairs the events that are left and have the same description, which is not empty. */
static void pair_events(struct lp_comparison *comparison,
			void (*describe)(struct lp_text *, const struct lp_table *, const struct lp_event_table *))
{
	LP_SCOPED(lp_map) waiting = LP_MAP_OF(const struct lp_event_table *);
	LP_SCOPED(lp_text) description = { 0 };

	for (enum lp_side side = LP_BEFORE; side < LP_SIDES; side++) {
		LP_EACH(event, &comparison->tables[side].events) {
			description.size = 0;
			if (!is_paired(comparison, event))
				describe(&description, &comparison->tables[side], event);
			if (!description.size)
				continue;
			const struct lp_event_table **old =
				lp_map_insert(&waiting, description.data, description.size, NULL);

			if (side == LP_BEFORE && !*old)
				*old = event;
			else if (side == LP_AFTER && *old)
				LP_PUSH(&comparison->events, { .events = { LP_TAKE(*old), event } });
		}
	}
}

struct lp_error *lp_compare(struct lp_comparison *comparison, const struct lp_report_options *options)
{
	double percent_limit = 0;

	for (enum lp_side side = LP_BEFORE; side < LP_SIDES; side++) {
		struct lp_table *table = &comparison->tables[side];
		struct lp_strings paths = { .items = &comparison->paths[side], .count = 1 };

		LP_TRY(lp_layout_parse(&table->layout, options));
		table->layout.across_builds = true;

		/* A row under the limit on one side only still has to be matched. */
		percent_limit = table->layout.percent_limit;
		table->layout.percent_limit = 0;
		LP_TRY(lp_table_read(table, &paths));
	}
	pair_events(comparison, add_name);
	pair_events(comparison, add_probed_line);
	pair_events(comparison, add_whether_alone);
	for (enum lp_side side = LP_BEFORE; side < LP_SIDES; side++)
		LP_EACH(event, &comparison->tables[side].events)
			if (!is_paired(comparison, event))
				LP_PUSH(&comparison->events, { 0 })->events[side] = event;
	LP_EACH(pair, &comparison->events) {
		pair_rows(pair, comparison->tables[LP_BEFORE].layout.column_count);
		count_rows(pair, percent_limit);
	}
	return NULL;
}

void lp_comparison_release(struct lp_comparison *comparison)
{
	LP_EACH(pair, &comparison->events)
		LP_RELEASE(&pair->rows);
	LP_RELEASE(&comparison->events);
	for (enum lp_side side = LP_BEFORE; side < LP_SIDES; side++)
		lp_table_release(&comparison->tables[side]);
}
