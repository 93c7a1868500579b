/* The report as one JSON object. */
#include "../views.h"

#include "internal/base/json.h"
#include "internal/report/analysis.h"

#include <math.h>

/* Six decimals at most, and one at least. printf would take most of the time of a report with many rows. */
void lp_json_percent(struct lp_text *out, const char *key, double percent)
{
	enum { SCALE = 1000 * 1000 };
	double whole = 0;
	uint64_t fraction = llround(modf(round(fabs(percent) * SCALE) / SCALE, &whole) * SCALE);
	unsigned int place = SCALE;

	lp_json_key(out, key);
	lp_text_add(out, percent < 0 ? "-" : "");
	lp_text_unsigned(out, (uint64_t)whole);
	lp_text_char(out, '.');
	do {
		place /= 10;
		lp_text_char(out, (char)('0' + fraction / place));
		fraction %= place;
	} while (fraction);
}

void lp_json_row_keys(struct lp_text *out, const struct lp_layout *layout, const struct lp_table_row *row)
{
	lp_json_open_object(out, "keys");
	for (size_t i = 0; i < layout->column_count; i++) {
		const struct lp_cell *cell = row->cells[i];

		lp_value_json(out, layout->columns[i].name, &cell->value);
		if (cell->qualifier) {
			LP_SCOPED_FREE char *name = lp_format("%s_at", layout->columns[i].name);

			lp_json_string(out, name, cell->qualifier);
		}
	}
	lp_json_close_object(out);
}

static void add_row(struct lp_text *out, const struct lp_layout *layout, const struct lp_event_table *event,
		    const struct lp_table_row *row)
{
	lp_json_open_object(out, NULL);
	lp_json_row_keys(out, layout, row);
	lp_json_unsigned(out, "samples", row->self.samples);
	lp_json_unsigned(out, "period", row->self.period);
	lp_json_percent(out, "self", lp_percent(row->self.period, event->count.period));
	if (event->has_stacks && !event->has_children)
		lp_json_null(out, "children");
	else
		lp_json_percent(out, "children", lp_percent(row->total.period, event->count.period));
	if (event->has_children)
		lp_json_unsigned(out, "children_samples", row->total.samples);
	lp_json_close_object(out);
}

static struct lp_error *add_event(struct lp_text *out, const struct lp_table *table, const struct lp_event_table *event)
{
	const struct lp_layout *layout = &table->layout;
	struct lp_row_room room;
	const struct lp_table_row *row;

	lp_json_open_object(out, NULL);
	lp_json_string(out, "event", event->event->name);
	lp_json_string(out, "group", event->event->group);
	lp_json_unsigned(out, "samples", event->hits);
	lp_json_unsigned(out, "lost", event->event->lost);
	if (!layout->options->stats) {
		if (layout->mode == LP_MODE_BRANCHES)
			lp_json_unsigned(out, "branches", event->count.samples);
		lp_json_unsigned(out, "period", event->count.period);
		lp_json_open_array(out, "rows");
		for (size_t i = 0; (row = lp_table_row_at(table, event, i, &room)); i++) {
			add_row(out, layout, event, row);
			LP_TRY(lp_view_pass_on(table, out));
		}
		lp_json_close_array(out);
	}
	lp_json_close_object(out);
	return NULL;
}

static void add_records(struct lp_text *out, const struct lp_analysis *analysis)
{
	lp_json_open_object(out, "records");
	for (uint32_t type = 0; type < LP_RECORD_TYPE_COUNT; type++)
		if (lp_record_type_name(type) && lp_count_records(analysis, type))
			lp_json_unsigned(out, lp_record_type_name(type), lp_count_records(analysis, type));
	lp_json_close_object(out);
}

struct lp_error *lp_view_json(const struct lp_table *table, struct lp_text *out)
{
	lp_json_open_object(out, NULL);
	lp_json_unsigned(out, "samples", table->hits);
	lp_json_unsigned(out, "lost", table->analysis->lost);
	lp_json_bool(out, "lost_exact", !table->analysis->lost_is_bound);
	lp_json_double(out, "observed", table->analysis->observed);
	lp_json_open_array(out, "events");
	LP_EACH(event, &table->events)
		LP_TRY(add_event(out, table, event));
	lp_json_close_array(out);
	if (table->layout.options->stats)
		add_records(out, table->analysis);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
	return NULL;
}
