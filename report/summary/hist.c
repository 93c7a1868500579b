/* The distribution of a field, in all and for each caller, thread or value of another field. */
#include "internal/report/answers.h"

#include "breakdown.h"
#include "internal/base/escape.h"
#include "internal/base/json.h"
#include "internal/report/analysis.h"

struct hist {
	struct lp_answer answer;
	struct lp_answer_options common;
	struct lp_hist_options options;
	const struct lp_analysis *analysis;
	const struct lp_event *event;
	const char *field;
	struct lp_breakdown values;
};

/* The event that is named, or else the only one that has a field of that name. */
static struct lp_error *choose_event(struct hist *hist)
{
	size_t count = hist->analysis->events.count, with_field = 0;
	const char *name = hist->options.event;

	if (!name && count != 1)
		return lp_error_hint(lp_error_new(LP_USAGE, "the capture has %zu events", count),
				     "name one, as 'EVENT' or 'EVENT FIELD'");
	struct lp_error *err =
		lp_analysis_find_event(hist->analysis, name ?: hist->analysis->events.items[0]->name, &hist->event);

	if (!err || !name || hist->field)
		return err;
	LP_EACH(event, &hist->analysis->events) {
		if (lp_event_has_field(*event, name)) {
			hist->event = *event;
			with_field++;
		}
	}
	if (with_field != 1)
		return lp_error_hint(err, "give 'EVENT FIELD'");
	lp_error_free(err);
	hist->field = name;
	return NULL;
}

static struct lp_error *begin(struct lp_visitor *visitor, const struct lp_analysis *analysis)
{
	struct hist *hist = (struct hist *)visitor;

	hist->analysis = analysis;
	hist->field = hist->options.field;
	LP_TRY(choose_event(hist));
	if (!hist->event->field_count)
		return lp_error_hint(lp_error_new(LP_USAGE, "%s has no value to count", hist->event->name),
				     "name a variable after the point, as in 'list_resize newsize'");
	hist->field = hist->field ?: hist->event->field_names[0];
	if (!lp_event_has_field(hist->event, hist->field))
		return lp_event_lacks_field(hist->event, hist->field);
	return hist->common.by ? lp_breakdown_group_by(&hist->values, hist->event, hist->common.by) : NULL;
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct hist *hist = (struct hist *)visitor;

	if (hit->event != hist->event)
		return NULL;
	lp_breakdown_add(&hist->values, lp_breakdown_group_of(&hist->values, hit), lp_hit_field(hit, hist->field));
	hist->answer.count++;
	return NULL;
}

static void print_text(struct lp_answer *answer, bool is_final, struct lp_text *out)
{
	struct hist *hist = (struct hist *)answer;

	lp_text_observed(out, "", hist->analysis->observed, "\n");
	lp_text_doubt(out, hist->event);
	lp_text_safef(out, "%s at %s: ", hist->field, hist->event->name);
	lp_value_summary_text(out, &hist->values.all);
	lp_breakdown_groups_text(out, &hist->values);
	if (!is_final)
		lp_breakdown_recent_text(out, &hist->values);
}

static void print_json(struct lp_answer *answer, bool is_final, struct lp_text *out)
{
	struct hist *hist = (struct hist *)answer;

	lp_json_open_object(out, NULL);
	lp_json_string(out, "event", hist->event->name);
	lp_json_string(out, "field", hist->field);
	lp_json_unsigned(out, "lost", hist->analysis->lost);
	lp_json_bool(out, "lost_exact", !hist->analysis->lost_is_bound);
	lp_json_bool(out, "count_exact", !lp_event_doubt(hist->event));
	lp_json_double(out, "observed", hist->analysis->observed);
	lp_value_summary_json(out, &hist->values.all);
	lp_breakdown_groups_json(out, &hist->values);
	if (!is_final)
		lp_breakdown_recent_json(out, &hist->values);
	lp_text_add(out, "}\n");
}

static void destroy(struct lp_answer *answer)
{
	lp_breakdown_release(&((struct hist *)answer)->values);
	free(answer);
}

struct lp_answer *lp_hist_new(const struct lp_answer_options *common, const struct lp_hist_options *options)
{
	struct hist *hist = LP_NEW(struct hist);

	*hist = (struct hist){
		.answer = { .visitor = { .begin = begin, .visit = visit, .needs_time_order = true },
			    .print = common->is_json ? print_json : print_text,
			    .destroy = destroy },
		.common = *common,
		.options = *options,
		.values = { .all.style.shows_sums = options->shows_sums,
			    .recent.style.shows_sums = options->shows_sums,
			    .keeps_recent = common->has_intervals },
	};
	return &hist->answer;
}
