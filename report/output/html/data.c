/* The JSON that the HTML view's script draws. Its size has a limit, whatever the number of hits. */
#include "html.h"

#include "internal/base/file.h"
#include "internal/base/json.h"
#include "internal/report/analysis.h"

/* A browser loads that much in about a second, and counts it again between two clicks. */
enum { MOST_HITS = 250000, MOST_BYTES = 24 << 20, FEWEST_HITS = 100 };

static void add_captures(struct lp_text *out, const struct lp_analysis *analysis)
{
	lp_json_open_array(out, "captures");
	LP_EACH(capture, &analysis->captures) {
		lp_json_open_object(out, NULL);
		lp_html_string(out, "name", lp_basename((*capture)->path));
		lp_html_string(out, "host", (*capture)->header.host);
		lp_json_bool(out, "damaged", (*capture)->is_damaged);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}

static void add_event(struct lp_text *out, struct lp_html_sample *sample, const struct lp_event_table *table)
{
	const struct lp_event *event = table->event;

	lp_json_open_object(out, NULL);
	lp_html_string(out, "name", event->name);
	lp_html_string(out, "group", event->group);
	lp_html_string(out, "spec", event->probe ? event->probe->spec : NULL);
	lp_json_bool(out, "exact", !lp_event_doubt(event));
	lp_json_unsigned(out, "hits", table->count.samples);
	lp_json_unsigned(out, "period", table->count.period);
	lp_json_unsigned(out, "lost", event->lost);
	lp_json_unsigned(out, "cutStacks", table->cut_stacks);
	lp_json_bool(out, "hasStacks", table->has_stacks);
	lp_html_write_rows(out, sample, table);
	lp_html_write_fields(out, &sample->fields.items[event->index]);
	lp_json_close_object(out);
}

/* It leaves the object open. */
static void add_report(struct lp_text *out, struct lp_html_sample *sample)
{
	const struct lp_table *table = sample->table;

	lp_json_open_object(out, NULL);
	add_captures(out, table->analysis);
	lp_json_unsigned(out, "kept", table->analysis->kept);
	lp_json_unsigned(out, "hits", table->hits);
	lp_json_unsigned(out, "lost", table->analysis->lost);
	lp_json_double(out, "observed", table->analysis->observed);
	lp_json_bool(out, "countsBranches", table->layout.mode == LP_MODE_BRANCHES);
	lp_json_bool(out, "graphsPeriods", table->layout.graph.unit == LP_UNIT_PERIOD);
	lp_json_open_array(out, "events");
	LP_EACH(event, &table->events)
		add_event(out, sample, event);
	lp_json_close_array(out);
	lp_html_write_groups(out, sample);
	lp_html_write_hits(out, sample);
}

struct lp_error *lp_html_write_data(struct lp_text *out, const struct lp_table *table)
{
	for (size_t limit = MOST_HITS;;) {
		LP_SCOPED(lp_html_sample) sample = { 0 };

		LP_TRY(lp_html_sample_take(&sample, table, limit));
		out->size = 0;
		add_report(out, &sample);
		if (out->size <= MOST_BYTES || limit <= FEWEST_HITS) {
			LP_TRY(lp_html_write_calls(out, table->analysis));
			lp_json_close_object(out);
			return NULL;
		}
		/* Long values or many deep stacks. Aiming low saves a third pass. */
		limit = LP_MAX(LP_MIN(limit, sample.hits.count) * (MOST_BYTES / 4 * 3) / out->size,
			       (size_t)FEWEST_HITS);
	}
}
