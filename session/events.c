/* Events that exist already, by name: lasting probes, tracepoints and sampling events. */
#include "state.h"

#include "internal/probe/install.h"

static bool has_event(const struct lp_session *session, const char *name)
{
	return LP_ANY(event, &session->events, strcmp(event->name, name) == 0);
}

static struct lp_session_event traced_event(struct lp_session *session, const char *group, const char *name)
{
	struct lp_arena *arena = &session->arena;

	return (struct lp_session_event){ .name = lp_arena_format(arena, "%s:%s", group, name),
					  .traced = { lp_arena_strdup(arena, group), lp_arena_strdup(arena, name) },
					  .attr.type = PERF_TYPE_TRACEPOINT };
}

/* A lasting probe of ours brings all its events: one for each field layout, and its helpers. */
static struct lp_error *add_traced(struct lp_session *session, struct lp_event_name name, const char *filter)
{
	struct lp_session_event event = traced_event(session, name.group, name.name);
	struct lp_catalog *catalog = &session->lasting_catalog;
	size_t first = catalog->events.count;

	if (has_event(session, event.name))
		return NULL;
	LP_SCOPED(lp_error) *err = lp_lasting_catalog(session->tracefs, name.group, name.name, catalog);

	if (err && err->cause != LP_NOT_FOUND)
		return LP_TAKE(err);
	event.probe_index = lp_session_add_summary(session, event.name);
	event.filter = filter;
	if (err)
		LP_PUSH(&session->events, event);
	for (size_t i = first; i < catalog->events.count; i++) {
		const struct lp_catalog_event *known = catalog->events.items[i];
		struct lp_session_event *part =
			LP_PUSH(&session->events, traced_event(session, known->group, known->name));

		part->probe_index = event.probe_index;
		part->is_of_probe = true;
		part->probe = known->probe;
		part->is_helper = known->is_helper;
		part->filter = known->is_helper ? NULL : filter;
	}
	return NULL;
}

static struct lp_error *add_matching(struct lp_session *session, const char *pattern, const char *filter)
{
	LP_SCOPED(lp_event_names) names = { 0 };

	LP_TRY(lp_session_need_tracefs(session));
	LP_TRY(lp_tracefs_match(session->tracefs, pattern, &names));
	if (!names.count)
		return lp_error_hint(
			lp_error_new(LP_NOT_FOUND, "there is no event '%s'", pattern),
			"-e takes a lasting probe ('lineprobe probe -l' lists them), a tracepoint such as\n"
			"sched:sched_switch, or a sampling event such as cpu-clock; a spec needs no -e");
	LP_EACH(name, &names)
		LP_TRY(add_traced(session, *name, filter));
	return NULL;
}

static struct lp_error *add_named(struct lp_session *session, const char *name, const char *filter)
{
	struct lp_session_event event = { 0 };

	if (!name[0] || strpbrk(name, "{}/"))
		return lp_error_hint(
			lp_error_new(LP_USAGE, "'%s' is not the name of an event", name),
			"perf's {groups} and pmu/terms/ are not supported: list the events, and use -c or -F");
	if (!lp_sampling_event(name, &event.attr))
		return add_matching(session, name, filter);
	if (filter)
		return lp_error_new(LP_USAGE, "--filter applies to tracepoints and probes, and %s is neither", name);
	if (has_event(session, name))
		return NULL;
	event.name = lp_arena_strdup(&session->arena, name);
	event.probe_index = lp_session_add_summary(session, name);
	LP_PUSH(&session->events, event);
	return NULL;
}

struct lp_error *lp_session_add_events(struct lp_session *session, const char *names, const char *filter)
{
	LP_SCOPED_FREE char *list = lp_strdup(names);

	for (char *rest = list, *name; (name = strsep(&rest, ","));)
		LP_TRY(add_named(session, name, lp_arena_strdup(&session->arena, filter)));
	return NULL;
}
