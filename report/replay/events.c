/* Finds events by the names that users give them, and sections by theirs. */
#include "core.h"

enum { EVENTS_IN_HINT = 20 };

bool lp_event_is_named(const struct lp_event *event, const char *name)
{
	size_t length = event->group ? strlen(event->group) : 0;

	if (length && strncmp(name, event->group, length) == 0 && (name[length] == ':' || name[length] == '/'))
		name += length + 1;
	return strcmp(name, event->name) == 0;
}

bool lp_event_has_stacks(const struct lp_event *event)
{
	return event->sample_type & (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_STACK_USER);
}

bool lp_event_has_field(const struct lp_event *event, const char *name)
{
	for (size_t i = 0; i < event->field_count; i++)
		if (strcmp(event->field_names[i], name) == 0)
			return true;
	return false;
}

static bool has_spec(const struct lp_event *event, const char *text)
{
	return event->probe && event->probe->spec && strcmp(event->probe->spec, text) == 0;
}

static bool has_point(const struct lp_event *event, const char *text)
{
	return event->point && strcmp(event->point, text) == 0;
}

static struct lp_error *no_such_event(const struct lp_analysis *analysis, const char *name)
{
	size_t count = analysis->events.count;
	LP_SCOPED(lp_text) known = { 0 };

	for (size_t i = 0; i < LP_MIN(count, (size_t)EVENTS_IN_HINT); i++)
		lp_text_printf(&known, "%s%s", i ? ", " : "", analysis->events.items[i]->name);
	return lp_error_hint(lp_error_new(LP_NOT_FOUND, "the capture has no event '%s'", name), "it has: %s%s",
			     count ? lp_text_string(&known) : "none", count > EVENTS_IN_HINT ? ", ..." : "");
}

struct lp_error *lp_analysis_find_event(const struct lp_analysis *analysis, const char *name,
					const struct lp_event **ret)
{
	static bool (*const tests[])(const struct lp_event *, const char *) = { lp_event_is_named, has_spec,
										has_point };

	for (size_t test = 0; test < LP_COUNT(tests); test++) {
		LP_EACH(event, &analysis->events) {
			if (tests[test](*event, name)) {
				*ret = *event;
				return NULL;
			}
		}
	}
	return no_such_event(analysis, name);
}

struct lp_sections lp_analysis_sections(const struct lp_analysis *analysis, const char *name)
{
	struct lp_sections sections = { 0 };

	LP_EACH(input, &analysis->inputs)
		LP_EACH(section, &(*input)->header->sections)
			if (strcmp(section->name, name) == 0)
				LP_PUSH(&sections, section->bytes);
	return sections;
}
