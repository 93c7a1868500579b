/* report --stats as text: the records by type, and each event's hits. The lines are those that perf prints. */
#include "../views.h"
#include "grid.h"

uint64_t lp_count_records(const struct lp_analysis *analysis, uint32_t type)
{
	uint64_t count = 0;

	LP_EACH(capture, &analysis->captures)
		count += (*capture)->record_counts[type];
	return count;
}

static void add_records(struct lp_text *out, const struct lp_analysis *analysis)
{
	uint64_t total = 0;

	for (uint32_t type = 0; type < LP_RECORD_TYPE_COUNT; type++)
		total += lp_count_records(analysis, type);
	lp_text_printf(out, "Aggregated stats:\n%16s events: %10lu\n", "TOTAL", total);
	for (uint32_t type = 0; type < LP_RECORD_TYPE_COUNT; type++) {
		uint64_t count = lp_count_records(analysis, type);

		if (count)
			lp_text_printf(out, "%16s events: %10lu  (%4.1f%%)\n", lp_record_type_name(type) ?: "UNKNOWN",
				       count, lp_percent(count, total));
	}
}

struct lp_error *lp_view_stats(const struct lp_table *table, struct lp_text *out)
{
	lp_text_add(out, "# In all: ");
	lp_text_totals(out, table, NULL);
	lp_text_add(out, "\n\n");
	add_records(out, table->analysis);
	LP_EACH(event, &table->events) {
		lp_text_event_name(out, event->event);
		lp_text_printf(out, " stats:\n%16s events: %10lu\n", "SAMPLE", event->hits);
		lp_text_printf(out, "%16s events: %10lu\n", "LOST_SAMPLES", event->event->lost);
	}
	return NULL;
}
