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

const struct lp_event *lp_return_event_of(const struct lp_analysis *analysis, const struct lp_event *entry)
{
	LP_SCOPED_FREE char *name = lp_format("%s%s", entry->name, return_suffix);

	LP_SCOPED_FREE char *point = lp_event_point(entry);
	LP_SCOPED_FREE char *return_point = point ? lp_format("%s%%return", point) : NULL;

	for (size_t i = 0; i < lp_analysis_event_count(analysis); i++) {
		const struct lp_event *event = lp_analysis_event(analysis, i);
		LP_SCOPED_FREE char *other = point ? lp_event_point(event) : NULL;

		if (other ? strcmp(other, return_point) == 0 : lp_event_is_named(event, name))
			return event;
	}
	return NULL;
}

void lp_span_rules_implied(const struct lp_analysis *analysis, struct lp_span_rules *rules)
{
	for (size_t i = 0; i < lp_analysis_capture_count(analysis); i++)
		LP_EACH(section, &lp_analysis_capture(analysis, i)->header.sections)
			if (strcmp(section->name, LP_SPANS_SECTION) == 0)
				decode(section->bytes, rules);
	for (size_t i = 0; i < LP_MIN(lp_analysis_event_count(analysis), (size_t)MAX_RULES); i++) {
		const struct lp_event *entry = lp_analysis_event(analysis, i),
				      *exit = lp_return_event_of(analysis, entry);

		if (exit)
			add_rule(rules, (struct lp_span_rule){ entry->name, entry->name, exit->name, NULL });
	}
}
