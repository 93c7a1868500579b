/* Reads the kernel's counts of skipped kprobe hits, before a run and after it. */
#include "placement.h"

static bool can_be_skipped(const struct lp_session_event *event)
{
	return event->is_kprobe && event->recorded && !event->is_helper;
}

static bool read_skips(const struct lp_session *session, struct lp_map *skips)
{
	return LP_ANY(event, &session->events, can_be_skipped(event)) &&
	       lp_probe_profile_read(session->tracefs, LP_KPROBE, skips);
}

static uint64_t skips_of(const struct lp_map *skips, const struct lp_session_event *event)
{
	uint64_t total = 0;

	if (!can_be_skipped(event))
		return 0;
	LP_EACH(trigger, &event->installation->triggers) {
		if (trigger->event != event->planned)
			continue;
		total += lp_probe_profile_of(skips, trigger->name).skips;
		if (event->plan && event->plan->backend->runs_programs && trigger->holders[0]->fds.count)
			total += lp_bpf_skips_on_event(trigger->holders[0]->fds.items[0]);
	}
	return total;
}

void lp_skips_start(struct lp_session *session)
{
	LP_SCOPED(lp_map) skips = { 0 };

	session->knows_earlier_skips = read_skips(session, &skips);
	LP_EACH(event, &session->events)
		event->earlier_skips = skips_of(&skips, event);
}

static bool takes_every_hit(const struct lp_session *session, const struct lp_session_event *event)
{
	const struct lp_session_scope *scope = &session->options.scope;
	bool has_condition =
		event->plan ? lp_plan_has_condition(event->plan) : event->probe && event->probe->has_condition;

	return scope->system_wide && !scope->cpus && !event->filter && event->recorded->attr.sample_period == 1 &&
	       !has_condition && (!event->plan || event->plan->action == LP_ACTION_RECORD);
}

void lp_skips_stop(struct lp_session *session)
{
	LP_SCOPED(lp_map) skips = { 0 };

	if (!session->knows_earlier_skips || !read_skips(session, &skips))
		return;
	LP_EACH(event, &session->events) {
		uint64_t total = skips_of(&skips, event);
		uint64_t count = total - LP_MIN(total, event->earlier_skips);

		if (!count)
			continue;
		event->recorded->lost += count;
		event->may_have_others_skips = !takes_every_hit(session, event);
		session->summary.skipped += count;
	}
}
