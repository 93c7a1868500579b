/* Reads the kernel's counts of skipped kprobe hits, before a run and after it. */
#include "skips.h"

static bool may_be_kprobe(const struct lp_session_event *event)
{
	return event->traced.name && !event->is_helper && (!event->plan || event->plan->target->kind != LP_TARGET_FILE);
}

static bool read_skips(const struct lp_session *session, struct lp_probe_profile *skips)
{
	LP_EACH(event, &session->events)
		if (may_be_kprobe(event))
			return lp_probe_profile_read(session->tracefs, LP_KPROBE, skips);
	return false;
}

void lp_skips_start(struct lp_session *session)
{
	LP_SCOPED(lp_probe_profile) skips = { 0 };

	session->knows_earlier_skips = read_skips(session, &skips);
	LP_EACH(event, &session->events)
		event->earlier_skips = may_be_kprobe(event) ? lp_probe_profile_of(&skips, event->traced).skips : 0;
}

static bool has_condition(const struct lp_session *session, const struct lp_session_event *event)
{
	if (event->plan)
		return event->plan->spec && event->plan->spec->condition;
	LP_EACH(known, &session->lasting_catalog.events)
		if (strcmp((*known)->group, event->traced.group) == 0 &&
		    strcmp((*known)->name, event->traced.name) == 0)
			return (*known)->probe->has_condition;
	return false;
}

static bool takes_every_hit(const struct lp_session *session, const struct lp_session_event *event)
{
	const struct lp_session_scope *scope = &session->options.scope;

	return scope->system_wide && !scope->cpus && !event->filter && event->recorded->attr.sample_period == 1 &&
	       !has_condition(session, event) && !session->attacher;
}

void lp_skips_stop(struct lp_session *session)
{
	LP_SCOPED(lp_probe_profile) skips = { 0 };

	if (!session->knows_earlier_skips || !read_skips(session, &skips))
		return;
	LP_EACH(event, &session->events) {
		uint64_t total = may_be_kprobe(event) ? lp_probe_profile_of(&skips, event->traced).skips : 0;
		uint64_t count = total - LP_MIN(total, event->earlier_skips);

		event->recorded->lost += count;
		event->may_have_others_skips = count && !takes_every_hit(session, event);
		session->summary.skipped += count;
	}
}
