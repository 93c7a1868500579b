/* A comparison as one JSON object. */
#include "../views.h"

#include "internal/base/json.h"

static void add_counts(struct lp_text *out, const uint64_t counts[LP_SIDES])
{
	lp_json_unsigned(out, "old", counts[LP_BEFORE]);
	lp_json_unsigned(out, "new", counts[LP_AFTER]);
	lp_json_signed(out, "change", lp_change(counts));
	if (counts[LP_BEFORE])
		lp_json_percent(out, "change_percent", lp_change_percent(counts));
	else
		lp_json_null(out, "change_percent");
}

static void add_event(struct lp_text *out, const struct lp_comparison *comparison, const struct lp_event_pair *pair)
{
	const struct lp_event_table *old = pair->events[LP_BEFORE];

	lp_json_open_object(out, NULL);
	lp_json_string(out, "event", pair->events[LP_NAMING_SIDE(pair->events)]->event->name);
	lp_json_string(out, "old_event", old ? old->event->name : NULL);
	add_counts(out, pair->hits);
	lp_json_unsigned(out, "old_lost", pair->lost[LP_BEFORE]);
	lp_json_unsigned(out, "new_lost", pair->lost[LP_AFTER]);
	lp_json_open_array(out, "rows");
	LP_EACH(row, &pair->rows) {
		enum lp_side side = LP_NAMING_SIDE(row->rows);

		lp_json_open_object(out, NULL);
		lp_json_row_keys(out, &comparison->tables[side].layout, row->rows[side]);
		add_counts(out, row->samples);
		lp_json_percent(out, "old_share", row->percent[LP_BEFORE]);
		lp_json_percent(out, "new_share", row->percent[LP_AFTER]);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
	lp_json_close_object(out);
}

void lp_view_diff_json(const struct lp_comparison *comparison, struct lp_text *out)
{
	lp_json_open_object(out, NULL);
	for (enum lp_side side = LP_BEFORE; side < LP_SIDES; side++) {
		lp_json_open_object(out, side == LP_BEFORE ? "old" : "new");
		lp_json_string(out, "file", comparison->paths[side]);
		lp_json_unsigned(out, "samples", comparison->tables[side].hits);
		lp_json_unsigned(out, "lost", comparison->tables[side].analysis->lost);
		lp_json_close_object(out);
	}
	lp_json_open_array(out, "events");
	LP_EACH(pair, &comparison->events)
		add_event(out, comparison, pair);
	lp_json_close_array(out);
	lp_json_close_object(out);
	lp_text_char(out, '\n');
}
