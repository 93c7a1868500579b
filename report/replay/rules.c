/* The spans that a capture declares or implies. */
#include "internal/report/spans.h"

#include "internal/base/string.h"

enum { MAX_RULES = 1024 };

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
	if (!LP_ANY(known, rules, strcmp(known->from, rule.from) == 0 && strcmp(known->to, rule.to) == 0))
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

static bool is_with_suffix(const char *whole, const char *stem, const char *suffix)
{
	return lp_starts_with(whole, stem) && strcmp(whole + strlen(stem), suffix) == 0;
}

bool lp_events_are_one_call(const struct lp_event *entry, const struct lp_event *exit)
{
	return entry->point && exit->point ? is_with_suffix(exit->point, entry->point, "%return")
					   : is_with_suffix(exit->name, entry->name, "__return");
}

const struct lp_event *lp_return_event_of(const struct lp_analysis *analysis, const struct lp_event *entry)
{
	LP_EACH(exit, &analysis->events)
		if (lp_events_are_one_call(entry, *exit))
			return *exit;
	return NULL;
}

void lp_span_rules_implied(const struct lp_analysis *analysis, struct lp_span_rules *rules)
{
	LP_SCOPED_FREE struct lp_sections sections = lp_analysis_sections(analysis, LP_SPANS_SECTION);

	LP_EACH(section, &sections)
		decode(*section, rules);
	for (size_t i = 0; i < LP_MIN(analysis->events.count, (size_t)MAX_RULES); i++) {
		const struct lp_event *entry = analysis->events.items[i], *exit = lp_return_event_of(analysis, entry);

		if (exit)
			add_rule(rules, (struct lp_span_rule){ entry->name, entry->name, exit->name, NULL });
	}
}
