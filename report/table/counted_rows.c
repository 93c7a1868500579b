/* Counting hits by their values alone. */
#include "table.h"

enum { CACHE_LINE = 64 };

struct count_worker {
	struct lp_text key, scratch;
	char apart[CACHE_LINE];
};

struct row_counter {
	struct lp_visitor visitor;
	struct lp_table *table;
	struct count_worker *workers;
};

bool lp_table_only_counts(const struct lp_table *table)
{
	const struct lp_layout *layout = &table->layout;
	bool only_counts = (layout->options->format == LP_REPORT_TEXT || layout->options->format == LP_REPORT_JSON) &&
			   layout->mode == LP_MODE_HITS && !layout->options->stats && !layout->across_builds &&
			   !layout->shows_inline_alone;

	for (size_t i = 0; i < layout->column_count; i++)
		only_counts &= !lp_column_is_of_frame(&layout->columns[i]);
	LP_EACH(event, &table->events)
		only_counts &= !(layout->shows_chains && event->has_stacks);
	return only_counts;
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker_index)
{
	const struct row_counter *row_counter = (const struct row_counter *)visitor;
	const struct lp_layout *layout = &row_counter->table->layout;
	struct count_worker *worker = &row_counter->workers[worker_index];
	struct lp_map *map = &row_counter->table->events.items[hit->event->index].counts.maps[worker_index];
	struct lp_counted counted = { .hit = hit, .time_quantum = layout->time_quantum };
	bool is_new, key_says_all = lp_layout_values_key(layout, &counted, &worker->scratch, &worker->key);
	struct lp_counted_row *entry = lp_map_insert(map, worker->key.data, worker->key.size, &is_new);

	if (is_new && !key_says_all)
		entry->values = lp_layout_keep_values(layout, &counted, &worker->scratch, &map->arena);
	lp_count_add(&entry->count, (struct lp_count){ 1, hit->period });
	return NULL;
}

static struct lp_bytes key_of(const struct lp_counted_rows *counts, const struct lp_counted_row *entry)
{
	struct lp_bytes key;

	key.data = lp_map_key(counts->maps, entry, &key.size);
	return key;
}

void lp_counted_row_values(const struct lp_counted_rows *counts, const struct lp_counted_row *entry,
			   size_t column_count, struct lp_value *values)
{
	struct lp_cursor key = { .rest = key_of(counts, entry) };

	for (size_t i = 0; i < column_count; i++)
		values[i] = entry->values ? entry->values[i] : lp_value_read_key(&key);
}

/* An entry joins its equal in an earlier worker's map, if there is one. */
static void merge_workers(struct lp_event_table *event)
{
	struct lp_counted_rows *counts = &event->counts;

	for (size_t worker = 0; worker < counts->map_count; worker++) {
		LP_EACH(item, &counts->maps[worker].values) {
			struct lp_counted_row *entry = *item, *equal = NULL;
			struct lp_bytes key = key_of(counts, entry);

			for (size_t earlier = 0; earlier < worker && !equal; earlier++)
				equal = lp_map_find(&counts->maps[earlier], key.data, key.size);
			lp_count_add(&event->count, entry->count);
			if (equal)
				lp_count_add(&equal->count, entry->count);
			else
				LP_PUSH(&counts->rows, entry);
		}
	}
	event->hits = event->count.samples;
}

struct row_order {
	const struct lp_layout *layout;
	const struct lp_counted_rows *counts;
};

static int compare_values(const struct row_order *by, const struct lp_counted_row *a, const struct lp_counted_row *b,
			  size_t column_count)
{
	struct lp_value first[LP_MAX_COLUMNS], second[LP_MAX_COLUMNS];
	int order = 0;

	if (!column_count)
		return 0;
	lp_counted_row_values(by->counts, a, column_count, first);
	lp_counted_row_values(by->counts, b, column_count, second);
	for (size_t i = 0; i < column_count && !order; i++)
		order = lp_value_compare(&first[i], &second[i]);
	return order;
}

/* Keys decide last, so that the order does not depend on which worker saw what. */
static int compare_entries(const void *first, const void *second, void *context)
{
	const struct lp_counted_row *a = *(const struct lp_counted_row *const *)first,
				    *b = *(const struct lp_counted_row *const *)second;
	const struct row_order *by = context;
	int order =
		compare_values(by, a, b, by->layout->ordering_columns) ?: LP_COMPARE(b->count.period, a->count.period);

	order = order ?: compare_values(by, a, b, by->layout->column_count);
	if (order)
		return order;

	struct lp_bytes a_key = key_of(by->counts, a), b_key = key_of(by->counts, b);

	return memcmp(a_key.data, b_key.data, LP_MIN(a_key.size, b_key.size));
}

static void order_rows(const struct lp_layout *layout, struct lp_event_table *event)
{
	struct lp_counted_rows *counts = &event->counts;

	LP_KEEP(row, &counts->rows, lp_percent((*row)->count.period, event->count.period) >= layout->percent_limit);
	if (counts->rows.count)
		qsort_r(counts->rows.items, counts->rows.count, sizeof(struct lp_counted_row *), compare_entries,
			&(struct row_order){ layout, counts });
}

struct lp_error *lp_table_count_values(struct lp_table *table)
{
	size_t worker_count = table->analysis->workers.count;
	LP_SCOPED_FREE struct count_worker *workers = lp_alloc(worker_count, sizeof(*workers));
	struct row_counter row_counter = { { .visit = visit, .takes_blank_locations = true }, table, workers };

	LP_EACH(event, &table->events) {
		event->counts = (struct lp_counted_rows){ LP_ARENA_ARRAY(&table->arena, struct lp_map, worker_count),
							  .map_count = worker_count };
		for (size_t i = 0; i < worker_count; i++)
			event->counts.maps[i] = LP_MAP_OF(struct lp_counted_row);
	}

	struct lp_error *err = lp_analysis_walk(table->analysis, &row_counter.visitor);

	for (size_t i = 0; i < worker_count; i++) {
		lp_text_release(&workers[i].key);
		lp_text_release(&workers[i].scratch);
	}
	LP_TRY(err);
	LP_EACH(event, &table->events) {
		merge_workers(event);
		order_rows(&table->layout, event);
	}
	return NULL;
}

void lp_counted_rows_release(struct lp_counted_rows *counts)
{
	for (size_t i = 0; i < counts->map_count; i++)
		lp_map_release(&counts->maps[i]);
	LP_RELEASE(&counts->rows);
}
