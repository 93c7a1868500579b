/* Finds events by the names that users give them, and sections by theirs. */
#include "core.h"

#include <ctype.h>

enum { EVENTS_IN_HINT = 20 };

bool lp_event_is_named(const struct lp_event *event, const char *name)
{
	size_t length = event->group ? strlen(event->group) : 0;

	if (length && strncmp(name, event->group, length) == 0 && (name[length] == ':' || name[length] == '/'))
		name += length + 1;
	return strcmp(name, event->name) == 0;
}

/* A spec's first word is [NAME=]POINT. An = after a ; belongs to a pattern. */
char *lp_event_point(const struct lp_event *event)
{
	const char *spec = event->probe ? event->probe->spec : NULL;

	if (!spec)
		return NULL;
	spec += strspn(spec, " \t");
	size_t name_length = strcspn(spec, "=;\\ \t");

	spec += spec[name_length] == '=' ? name_length + 1 : 0;
	return lp_strndup(spec, strcspn(spec, " \t"));
}

bool lp_event_has_condition(const struct lp_event *event)
{
	bool is_quoted = false;

	for (const char *at = event->probe ? event->probe->spec : ""; *at; at += 1 + (at[0] == '\\' && at[1])) {
		is_quoted ^= *at == '"';
		if (!is_quoted && isblank((unsigned char)*at) && strncmp(at + 1, "if", 2) == 0 &&
		    !isalnum((unsigned char)at[3]) && !strchr("_=", at[3]))
			return true;
	}
	return false;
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
	LP_SCOPED_FREE char *point = lp_event_point(event);

	return point && strcmp(point, text) == 0;
}

static struct lp_error *no_such_event(const struct lp_analysis *analysis, const char *name)
{
	size_t count = lp_analysis_event_count(analysis);
	LP_SCOPED(lp_text) known = { 0 };

	for (size_t i = 0; i < LP_MIN(count, (size_t)EVENTS_IN_HINT); i++)
		lp_text_printf(&known, "%s%s", i ? ", " : "", lp_analysis_event(analysis, i)->name);
	return lp_error_hint(lp_error_new(LP_NOT_FOUND, "the capture has no event '%s'", name), "it has: %s%s",
			     count ? lp_text_string(&known) : "none", count > EVENTS_IN_HINT ? ", ..." : "");
}

struct lp_error *lp_analysis_find_event(const struct lp_analysis *analysis, const char *name,
					const struct lp_event **ret)
{
	static bool (*const tests[])(const struct lp_event *, const char *) = { lp_event_is_named, has_spec,
										has_point };

	for (size_t test = 0; test < LP_COUNT(tests); test++) {
		for (size_t i = 0; i < lp_analysis_event_count(analysis); i++) {
			if (tests[test](lp_analysis_event(analysis, i), name)) {
				*ret = lp_analysis_event(analysis, i);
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
