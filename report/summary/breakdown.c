/* Sorts the values of an answer into groups, and prints those. */
#include "breakdown.h"

#include "../output/styles.h"
#include "internal/base/escape.h"
#include "internal/base/file.h"
#include "internal/base/json.h"

enum { MAX_GROUPS = 4096, ALWAYS_EXACT_VALUES = 1024, COLUMN_WIDTH = 12 };

struct lp_breakdown_group {
	struct lp_value key;
	const char *detail; /* a thread's comm, or a function's file; or NULL. A kept group owns it. */
	struct lp_value_summary summary;
};

struct groups {
	LP_ITEMS(struct lp_breakdown_group *);
};

struct lp_grouping {
	const char *name, *detail_name;
	/* Fills in the key and the detail, and appends to breakdown->key whatever else tells groups apart. */
	void (*find)(struct lp_breakdown *breakdown, struct lp_hit *hit, struct lp_breakdown_group *group);
};

static const struct lp_value unknown = { LP_VALUE_UNAVAILABLE, .text = "unknown", .length = sizeof("unknown") - 1 };

static void take_function(struct lp_breakdown *breakdown, const struct lp_function *function,
			  struct lp_breakdown_group *group)
{
	if (!function)
		return;
	group->key = lp_string_value(function->name);
	group->detail = function->file;
	lp_write_string(&breakdown->key, function->file); /* two static functions may share a name */
}

static void find_function(struct lp_breakdown *breakdown, struct lp_hit *hit, struct lp_breakdown_group *group)
{
	take_function(breakdown, lp_hit_location(hit)->frames[0].function, group);
}

static void find_caller(struct lp_breakdown *breakdown, struct lp_hit *hit, struct lp_breakdown_group *group)
{
	struct lp_stack stack = lp_hit_stack(hit);
	const struct lp_location *own = stack.entries[0].location;

	if (own->frame_count > 1)
		take_function(breakdown, own->frames[1].function, group);
	else if (stack.count > 1)
		take_function(breakdown, stack.entries[1].location->frames[0].function, group);
}

static void find_thread(struct lp_breakdown *breakdown, struct lp_hit *hit, struct lp_breakdown_group *group)
{
	group->key = (struct lp_value){ LP_VALUE_SIGNED, .signed_number = hit->tid };
	group->detail = hit->comm;
	lp_write_string(&breakdown->key, hit->host);
}

static void find_field(struct lp_breakdown *breakdown, struct lp_hit *hit, struct lp_breakdown_group *group)
{
	group->key = *(lp_hit_field(hit, breakdown->by) ?: &unknown);
}

static const struct lp_grouping by_field = { NULL, NULL, find_field };
static const struct lp_grouping groupings[] = {
	{ "caller", "file", find_caller },
	{ "thread", "comm", find_thread },
	{ "function", "file", find_function },
};

struct lp_error *lp_event_lacks_field(const struct lp_event *event, const char *name)
{
	LP_SCOPED(lp_text) known = { 0 };

	for (size_t i = 0; i < event->field_count; i++)
		lp_text_printf(&known, "%s%s", i ? ", " : "", event->field_names[i]);
	return lp_error_hint(lp_error_new(LP_NOT_FOUND, "%s has no field '%s'", event->name, name), "it has: %s",
			     known.size ? lp_text_string(&known) : "none");
}

struct lp_error *lp_breakdown_group_by(struct lp_breakdown *breakdown, const struct lp_event *event, const char *by)
{
	bool is_field = lp_event_has_field(event, by);

	breakdown->by = by;
	breakdown->groups = LP_MAP_OF(struct lp_breakdown_group);
	breakdown->grouping = &by_field;
	for (const struct lp_grouping *grouping = groupings; grouping < groupings + LP_COUNT(groupings); grouping++)
		if (strcmp(grouping->name, by) == 0 && !(is_field && grouping->find == find_function))
			breakdown->grouping = grouping;
	if (breakdown->grouping->find == find_caller && !lp_event_has_stacks(event))
		return lp_error_hint(lp_error_new(LP_UNAVAILABLE, "%s was recorded without stacks", event->name),
				     "record with -g to count by caller");
	return breakdown->grouping->name || is_field ? NULL : lp_event_lacks_field(event, by);
}

struct lp_breakdown_group *lp_breakdown_group_of(struct lp_breakdown *breakdown, struct lp_hit *hit)
{
	struct lp_breakdown_group found = { .key = unknown };
	struct lp_text *key = &breakdown->key;

	if (!breakdown->by)
		return NULL;
	key->size = 0;
	breakdown->grouping->find(breakdown, hit, &found);
	lp_value_key(key, &found.key);
	struct lp_breakdown_group *group = lp_map_find(&breakdown->groups, key->data, key->size);

	if (!group && breakdown->groups.values.count == MAX_GROUPS)
		return NULL;
	if (!group) {
		group = lp_map_insert(&breakdown->groups, key->data, key->size, NULL);
		group->key = lp_value_copy(&breakdown->groups.arena, &found.key);
		group->summary.style = breakdown->all.style;
	}
	if (!group->detail || !found.detail || strcmp(group->detail, found.detail) != 0) {
		free((char *)group->detail);
		group->detail = found.detail ? lp_strdup(found.detail) : NULL;
	}
	return group;
}

void lp_breakdown_add(struct lp_breakdown *breakdown, struct lp_breakdown_group *group, const struct lp_value *value)
{
	lp_value_summary_add(&breakdown->all, value);
	if (breakdown->keeps_recent)
		lp_value_summary_add(&breakdown->recent, value);
	breakdown->ungrouped += breakdown->by && !group;
	if (!group)
		return;

	/* The groups share one allowance of exact numbers. */
	const struct lp_map *counts = &group->summary.numbers.counts;
	size_t before = counts->values.count;

	lp_value_summary_add(&group->summary, value);
	breakdown->grouped_numbers += counts->values.count > before;
	if (breakdown->grouped_numbers > LP_EXACT_VALUES && counts->values.count > ALWAYS_EXACT_VALUES)
		lp_distribution_round(&group->summary.numbers);
}

static int by_count(const void *first, const void *second)
{
	const struct lp_breakdown_group *a = *(void *const *)first, *b = *(void *const *)second;

	return LP_COMPARE(b->summary.count, a->summary.count) ?: lp_value_compare(&a->key, &b->key);
}

static int by_sum(const void *first, const void *second)
{
	const struct lp_breakdown_group *a = *(void *const *)first, *b = *(void *const *)second;

	return LP_COMPARE(b->summary.numbers.sum, a->summary.numbers.sum) ?: by_count(first, second);
}

static bool compares_sums(const struct lp_breakdown *breakdown)
{
	return breakdown->all.style.shows_sums || breakdown->all.style.is_time;
}

/* A group is empty if all of its spans are still open. */
static struct groups list_groups(const struct lp_breakdown *breakdown)
{
	struct groups sorted = { 0 };

	LP_EACH_VALUE(struct lp_breakdown_group, group, &breakdown->groups)
		if (group->summary.count || group->summary.unavailable)
			LP_PUSH(&sorted, group);
	LP_SORT(&sorted, compares_sums(breakdown) ? by_sum : by_count);
	return sorted;
}

static void add_label(struct lp_text *out, const struct lp_breakdown *breakdown, const struct lp_breakdown_group *group)
{
	if (breakdown->grouping->name && group->key.kind == LP_VALUE_STRING)
		lp_escape_terminal(out, group->key.text, group->key.length);
	else
		lp_value_text(out, &group->key);
	if (!group->detail)
		return;
	lp_text_safef(out, " (%s)",
		      breakdown->grouping->find == find_thread ? group->detail : lp_basename(group->detail));
}

static void add_row(struct lp_text *out, const struct lp_breakdown *breakdown, struct lp_breakdown_group *group)
{
	static const double percents[] = { 50, 99, 100 };
	struct lp_distribution *numbers = &group->summary.numbers;

	lp_text_printf(out, "%*ju", COLUMN_WIDTH, (uintmax_t)group->summary.count);
	for (size_t i = 0; i <= LP_COUNT(percents); i++) {
		lp_text_char(out, ' ');
		size_t start = out->size;

		if (numbers->count)
			(breakdown->all.style.is_time ? lp_text_duration : lp_text_number)(
				out, i ? lp_distribution_percentile(numbers, percents[i - 1]) : numbers->sum);
		else
			lp_text_char(out, '-');
		lp_align_right(out, start, COLUMN_WIDTH - 1);
	}
	lp_text_add(out, "  ");
	add_label(out, breakdown, group);
	lp_text_char(out, '\n');
}

static void add_chart(struct lp_text *out, const struct lp_breakdown *breakdown, struct lp_breakdown_group *group)
{
	lp_text_safef(out, "\n%s", breakdown->by);
	lp_text_char(out, breakdown->grouping->name ? ' ' : '=');
	add_label(out, breakdown, group);
	lp_text_add(out, ": ");
	lp_value_summary_text(out, &group->summary);
}

void lp_breakdown_groups_text(struct lp_text *out, struct lp_breakdown *breakdown)
{
	LP_SCOPED_FREE struct groups sorted = list_groups(breakdown);
	bool is_time = breakdown->all.style.is_time;

	if (sorted.count && compares_sums(breakdown)) {
		const char *const headings[] = { is_time ? "calls" : "hits", is_time ? "total" : "sum", "p50", "p99",
						 "max" };

		for (size_t i = 0; i < LP_COUNT(headings); i++)
			lp_text_printf(out, "%s%*s", i ? "" : "\n", COLUMN_WIDTH, headings[i]);
		lp_text_safef(out, "  %s\n", breakdown->by);
	}
	LP_EACH(group, &sorted)
		(compares_sums(breakdown) ? add_row : add_chart)(out, breakdown, *group);
	if (breakdown->ungrouped)
		lp_text_printf(out, "\n%ju %s are in none of these groups, of which there can be %d\n",
			       (uintmax_t)breakdown->ungrouped, is_time ? "spans" : "hits", MAX_GROUPS);
}

void lp_breakdown_groups_json(struct lp_text *out, struct lp_breakdown *breakdown)
{
	LP_SCOPED_FREE struct groups sorted = list_groups(breakdown);

	if (!breakdown->by)
		return;
	lp_json_string(out, "by", breakdown->by);
	lp_json_unsigned(out, "ungrouped", breakdown->ungrouped);
	lp_json_open_array(out, "groups");
	LP_EACH(group, &sorted) {
		lp_json_open_object(out, NULL);
		lp_value_json(out, "key", &(*group)->key);
		if (breakdown->grouping->detail_name)
			lp_json_string(out, breakdown->grouping->detail_name, (*group)->detail);
		lp_value_summary_json(out, &(*group)->summary);
		lp_json_close_object(out);
	}
	lp_json_close_array(out);
}

static void forget_recent(struct lp_breakdown *breakdown)
{
	lp_value_summary_release(&breakdown->recent);
	breakdown->recent = (struct lp_value_summary){ .style = breakdown->all.style };
}

void lp_breakdown_recent_text(struct lp_text *out, struct lp_breakdown *breakdown)
{
	lp_text_printf(out, "\nin the last interval: %ju", (uintmax_t)breakdown->recent.count);
	lp_chart_statistics(out, &breakdown->recent);
	lp_text_add(out, "\n\n");
	forget_recent(breakdown);
}

void lp_breakdown_recent_json(struct lp_text *out, struct lp_breakdown *breakdown)
{
	lp_json_open_object(out, "interval");
	lp_value_summary_json(out, &breakdown->recent);
	lp_json_close_object(out);
	forget_recent(breakdown);
}

void lp_breakdown_release(struct lp_breakdown *breakdown)
{
	LP_EACH_VALUE(struct lp_breakdown_group, group, &breakdown->groups) {
		lp_value_summary_release(&group->summary);
		free((char *)group->detail);
	}
	lp_value_summary_release(&breakdown->all);
	lp_value_summary_release(&breakdown->recent);
	lp_map_release(&breakdown->groups);
	lp_text_release(&breakdown->key);
}
