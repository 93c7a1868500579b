/* The distribution of a field, in all and for each caller, thread or value of another field. */
#include "internal/report/answers.h"

#include "internal/base/escape.h"
#include "internal/base/file.h"
#include "internal/base/json.h"
#include "internal/report/summary.h"

enum { MAX_GROUPS = 4096, ALWAYS_EXACT_VALUES = 1024 };

struct group {
	struct lp_value key;
	const char *detail; /* a thread's comm, or a caller's file; or NULL. A kept group owns it. */
	struct lp_value_summary summary;
};

struct groups {
	LP_ITEMS(struct group *);
};

struct lp_hist {
	struct lp_visitor visitor;
	struct lp_hist_options options;
	const struct lp_analysis *analysis;
	const struct lp_event *event;
	const char *field;
	const struct grouping *grouping;
	struct lp_value_summary all;
	struct lp_map groups;
	uint64_t ungrouped;	/* past the limit on groups */
	size_t grouped_numbers; /* the distinct ones of each group, added up */
	struct lp_text key;
};

struct grouping {
	const char *name;
	/* Fills in the key and the detail, and appends to hist->key whatever else tells groups apart. */
	void (*find)(struct lp_hist *hist, struct lp_hit *hit, struct group *group);
};

static const struct lp_value unknown = { LP_VALUE_UNAVAILABLE, .text = "unknown", .length = sizeof("unknown") - 1 };

static void find_caller(struct lp_hist *hist, struct lp_hit *hit, struct group *group)
{
	struct lp_stack stack = lp_hit_stack(hit);
	const struct lp_location *own = stack.entries[0].location;
	const struct lp_function *caller = own->frame_count > 1 ? own->frames[1].function
					   : stack.count > 1	? stack.entries[1].location->frames[0].function
								: NULL;

	if (!caller)
		return;
	group->key = (struct lp_value){ LP_VALUE_STRING, .text = caller->name, .length = strlen(caller->name) };
	group->detail = caller->file;
	lp_write_string(&hist->key, caller->file); /* two static functions may share a name */
}

static void find_thread(struct lp_hist *hist, struct lp_hit *hit, struct group *group)
{
	group->key = (struct lp_value){ LP_VALUE_SIGNED, .signed_number = hit->tid };
	group->detail = hit->comm;
	lp_write_string(&hist->key, hit->host);
}

static void find_field(struct lp_hist *hist, struct lp_hit *hit, struct group *group)
{
	group->key = *(lp_hit_field(hit, hist->options.by) ?: &unknown);
}

static const struct grouping groupings[] = { { "caller", find_caller },
					     { "thread", find_thread },
					     { NULL, find_field } };

static struct lp_error *no_field(const struct lp_event *event, const char *name)
{
	LP_SCOPED(lp_text) known = { 0 };

	for (size_t i = 0; i < event->field_count; i++)
		lp_text_printf(&known, "%s%s", i ? ", " : "", event->field_names[i]);
	if (!known.size)
		return lp_error_hint(lp_error_new(LP_USAGE, "%s has no value to count", event->name),
				     "name a variable after the point, as in 'list_resize newsize'");
	return lp_error_hint(lp_error_new(LP_NOT_FOUND, "%s has no field '%s'", event->name, name), "it has: %s",
			     lp_text_string(&known));
}

/* The event that is named, or else the only one that has a field of that name. */
static struct lp_error *choose_event(struct lp_hist *hist)
{
	size_t count = lp_analysis_event_count(hist->analysis), with_field = 0;
	const char *name = hist->options.event;

	if (!name && count != 1)
		return lp_error_hint(lp_error_new(LP_USAGE, "the capture has %zu events", count),
				     "name one, as 'EVENT' or 'EVENT FIELD'");
	struct lp_error *err = lp_analysis_find_event(hist->analysis,
						      name ?: lp_analysis_event(hist->analysis, 0)->name, &hist->event);

	if (!err || !name || hist->field)
		return err;
	for (size_t i = 0; i < count; i++) {
		if (lp_event_has_field(lp_analysis_event(hist->analysis, i), name)) {
			hist->event = lp_analysis_event(hist->analysis, i);
			with_field++;
		}
	}
	if (with_field != 1)
		return lp_error_hint(err, "give 'EVENT FIELD'");
	lp_error_free(err);
	hist->field = name;
	return NULL;
}

static struct lp_error *choose_grouping(struct lp_hist *hist, const char *by)
{
	const struct lp_event *event = hist->event;

	for (hist->grouping = groupings; hist->grouping->name; hist->grouping++)
		if (strcmp(hist->grouping->name, by) == 0)
			break;
	if (hist->grouping->find == find_caller && !lp_event_has_stacks(event))
		return lp_error_hint(lp_error_new(LP_UNAVAILABLE, "%s was recorded without stacks", event->name),
				     "record with -g to count by caller");
	return hist->grouping->name || lp_event_has_field(event, by) ? NULL : no_field(event, by);
}

static struct lp_error *begin(struct lp_visitor *visitor, const struct lp_analysis *analysis)
{
	struct lp_hist *hist = (struct lp_hist *)visitor;

	hist->analysis = analysis;
	hist->field = hist->options.field;
	LP_TRY(choose_event(hist));
	if (!hist->field && hist->event->field_count)
		hist->field = hist->event->field_names[0];
	if (!hist->field || !lp_event_has_field(hist->event, hist->field))
		return no_field(hist->event, hist->field);
	return hist->options.by ? choose_grouping(hist, hist->options.by) : NULL;
}

/* The groups share one allowance of exact numbers. */
static void add_within_allowance(struct lp_hist *hist, struct lp_value_summary *summary, const struct lp_value *value)
{
	const struct lp_map *counts = &summary->numbers.counts;
	size_t before = counts->values.count;

	lp_value_summary_add(summary, value);
	hist->grouped_numbers += counts->values.count > before;
	if (hist->grouped_numbers > LP_EXACT_VALUES && counts->values.count > ALWAYS_EXACT_VALUES)
		lp_distribution_round(&summary->numbers);
}

static void add_to_group(struct lp_hist *hist, struct lp_hit *hit, const struct lp_value *value)
{
	struct group found = { .key = unknown };

	hist->key.size = 0;
	hist->grouping->find(hist, hit, &found);
	lp_value_key(&hist->key, &found.key);
	struct group *group = lp_map_find(&hist->groups, hist->key.data, hist->key.size);

	if (!group && hist->groups.values.count == MAX_GROUPS) {
		hist->ungrouped++;
		return;
	}
	if (!group) {
		group = lp_map_insert(&hist->groups, hist->key.data, hist->key.size, NULL);
		group->key = lp_value_copy(&hist->groups.arena, &found.key);
	}
	if (!group->detail || !found.detail || strcmp(group->detail, found.detail) != 0) {
		free((char *)group->detail);
		group->detail = found.detail ? lp_strdup(found.detail) : NULL;
	}
	add_within_allowance(hist, &group->summary, value);
}

static struct lp_error *visit(struct lp_visitor *visitor, struct lp_hit *hit, unsigned int worker)
{
	struct lp_hist *hist = (struct lp_hist *)visitor;

	if (hit->event != hist->event)
		return NULL;
	const struct lp_value *value = lp_hit_field(hit, hist->field);

	lp_value_summary_add(&hist->all, value);
	if (hist->grouping)
		add_to_group(hist, hit, value);
	return NULL;
}

struct lp_hist *lp_hist_new(const struct lp_hist_options *options)
{
	struct lp_hist *hist = LP_NEW(struct lp_hist);

	hist->visitor = (struct lp_visitor){ .begin = begin, .visit = visit, .needs_time_order = true };
	hist->options = *options;
	hist->groups = LP_MAP_OF(struct group);
	return hist;
}

void lp_hist_free(struct lp_hist *hist)
{
	if (!hist)
		return;
	LP_EACH(value, &hist->groups.values) {
		struct group *group = *value;

		lp_value_summary_release(&group->summary);
		free((char *)group->detail);
	}
	lp_value_summary_release(&hist->all);
	lp_map_release(&hist->groups);
	lp_text_release(&hist->key);
	free(hist);
}

struct lp_visitor *lp_hist_visitor(struct lp_hist *hist)
{
	return &hist->visitor;
}

static int by_count(const void *first, const void *second)
{
	const struct group *a = *(struct group *const *)first, *b = *(struct group *const *)second;

	return LP_COMPARE(b->summary.count, a->summary.count) ?: lp_value_compare(&a->key, &b->key);
}

static void list_groups(const struct lp_hist *hist, struct groups *sorted)
{
	LP_EACH(group, &hist->groups.values)
		LP_PUSH(sorted, *group);
	LP_SORT(sorted, by_count);
}

static void add_group_title(struct lp_text *out, const struct lp_hist *hist, const struct group *group)
{
	lp_text_char(out, '\n');
	lp_text_safe(out, hist->options.by);
	lp_text_char(out, hist->grouping->name ? ' ' : '=');
	if (hist->grouping->name && group->key.kind == LP_VALUE_STRING)
		lp_escape_terminal(out, group->key.text, group->key.length);
	else
		lp_value_text(out, &group->key);
	if (group->detail) {
		lp_text_add(out, " (");
		lp_text_safe(out, hist->grouping->find == find_caller ? lp_basename(group->detail) : group->detail);
		lp_text_char(out, ')');
	}
	lp_text_add(out, ": ");
}

void lp_hist_text(struct lp_hist *hist, struct lp_text *out)
{
	LP_SCOPED_FREE struct groups sorted = { 0 };

	lp_text_safe(out, hist->field);
	lp_text_add(out, " at ");
	lp_text_safe(out, hist->event->name);
	lp_text_add(out, ": ");
	lp_value_summary_text(out, &hist->all);
	list_groups(hist, &sorted);
	LP_EACH(group, &sorted) {
		add_group_title(out, hist, *group);
		lp_value_summary_text(out, &(*group)->summary);
	}
	if (hist->ungrouped)
		lp_text_printf(out, "\n%ju hits are in none of these groups, of which there can be %d\n",
			       (uintmax_t)hist->ungrouped, MAX_GROUPS);
}

void lp_hist_json(struct lp_hist *hist, struct lp_text *out)
{
	LP_SCOPED_FREE struct groups sorted = { 0 };

	lp_json_open_object(out, NULL);
	lp_json_string(out, "event", hist->event->name);
	lp_json_string(out, "field", hist->field);
	lp_json_unsigned(out, "lost", lp_analysis_lost(hist->analysis));
	lp_value_summary_json(out, &hist->all);
	if (hist->grouping) {
		lp_json_string(out, "by", hist->options.by);
		lp_json_unsigned(out, "ungrouped", hist->ungrouped);
		lp_json_open_array(out, "groups");
		list_groups(hist, &sorted);
		LP_EACH(group, &sorted) {
			lp_json_open_object(out, NULL);
			lp_value_json(out, "key", &(*group)->key);
			if (hist->grouping->name)
				lp_json_string(out, hist->grouping->find == find_caller ? "file" : "comm",
					       (*group)->detail);
			lp_value_summary_json(out, &(*group)->summary);
			lp_json_close_object(out);
		}
		lp_json_close_array(out);
	}
	lp_text_add(out, "}\n");
}
