/* The spans that a capture declares or implies. */
#include "internal/report/spans.h"

enum { MAX_RULES = 1024 };

static const char return_suffix[] = "__return";

void lp_span_rules_encode(const struct lp_span_rules *rules, struct lp_text *out)
{
	LP_EACH(rule, rules) {
		lp_write_string(out, rule->name);
		lp_write_string(out, rule->from);
		lp_write_string(out, rule->to);
		lp_write_string(out, rule->key);
	}
}

static void add_rule(struct lp_span_rules *rules, struct lp_span_rule rule)
{
	LP_EACH(known, rules)
		if (strcmp(known->from, rule.from) == 0 && strcmp(known->to, rule.to) == 0)
			return;
	LP_PUSH(rules, rule);
}

static void decode(struct lp_bytes bytes, struct lp_span_rules *rules)
{
	for (struct lp_cursor cursor = { .rest = bytes }; cursor.rest.size && rules->count < MAX_RULES;) {
		struct lp_span_rule rule;

		rule.name = lp_read_string(&cursor);
		rule.from = lp_read_string(&cursor);
		rule.to = lp_read_string(&cursor);
		rule.key = lp_read_string(&cursor);
		rule.key = rule.key[0] ? rule.key : NULL;
		if (!cursor.overrun)
			add_rule(rules, rule);
	}
}

/* What the return of a function's entry is called: by its point if it has one, and by its name. */
struct return_names {
	char *point, *name;
};

static void return_names_release(struct return_names *names)
{
	free(names->point);
	free(names->name);
}
LP_DEFINE_SCOPED_VALUE(return_names)

static struct return_names return_names_of(const struct lp_event *entry)
{
	LP_SCOPED_FREE char *point = lp_event_point(entry);

	return (struct return_names){ point ? lp_format("%s%%return", point) : NULL,
				      lp_format("%s%s", entry->name, return_suffix) };
}

static bool is_return_named(const struct lp_event *event, const struct return_names *names)
{
	LP_SCOPED_FREE char *point = names->point ? lp_event_point(event) : NULL;

	return point ? strcmp(point, names->point) == 0 : lp_event_is_named(event, names->name);
}

bool lp_events_are_one_call(const struct lp_event *entry, const struct lp_event *exit)
{
	LP_SCOPED(return_names) names = return_names_of(entry);

	return is_return_named(exit, &names);
}

const struct lp_event *lp_return_event_of(const struct lp_analysis *analysis, const struct lp_event *entry)
{
	LP_SCOPED(return_names) names = return_names_of(entry);

	for (size_t i = 0; i < lp_analysis_event_count(analysis); i++)
		if (is_return_named(lp_analysis_event(analysis, i), &names))
			return lp_analysis_event(analysis, i);
	return NULL;
}

void lp_span_rules_implied(const struct lp_analysis *analysis, struct lp_span_rules *rules)
{
	LP_SCOPED_FREE struct lp_sections sections = lp_analysis_sections(analysis, LP_SPANS_SECTION);

	LP_EACH(section, &sections)
		decode(*section, rules);
	for (size_t i = 0; i < LP_MIN(lp_analysis_event_count(analysis), (size_t)MAX_RULES); i++) {
		const struct lp_event *entry = lp_analysis_event(analysis, i),
				      *exit = lp_return_event_of(analysis, entry);

		if (exit)
			add_rule(rules, (struct lp_span_rule){ entry->name, entry->name, exit->name, NULL });
	}
}
