/* Defines a run's events, opens them on its threads, and undoes both. */
#include "placement.h"

#include "attach.h"
#include "attributes.h"
#include "group.h"
#include "skips.h"

#include "internal/probe/install.h"

struct lp_event_range lp_all_events(const struct lp_session *session)
{
	return (struct lp_event_range){ session->events.items, session->events.count };
}

struct lp_event_range lp_events_of_plan(const struct lp_session *session, const struct lp_plan *plan)
{
	LP_EACH(event, &session->events)
		if (event->plan == plan && !event->is_removed)
			return (struct lp_event_range){ event, plan->events.count };
	return (struct lp_event_range){ 0 };
}

static bool is_first_of_plan(const struct lp_session_event *event)
{
	return event->plan && event->planned == event->plan->events.items;
}

static struct lp_error *define(struct lp_run *run, struct lp_session_event *event)
{
	struct lp_session *session = run->session;
	LP_SCOPED(lp_text) format = { 0 };
	uint64_t id;

	if (is_first_of_plan(event)) {
		if (!run->has_installed)
			lp_groups_remove_orphans(session->tracefs);
		run->has_installed = true;
		LP_TRY(lp_plan_install(session->tracefs, event->plan, LP_FOR_SESSION));
	}
	if (!event->traced.name)
		return NULL;
	LP_TRY(lp_tracefs_format(session->tracefs, event->traced, &id, &format));
	event->attr.config = id;
	event->format = lp_arena_strdup(&session->arena, lp_text_string(&format));
	return NULL;
}

/*
 * Closing a uprobe event's last descriptor takes the kernel tens of milliseconds, in which the other probes would stay
 * in the target. So the last is one on the idle thread, and the breakpoints come and go with the others at once.
 */
static void add_last_reference(struct lp_recorder *recorder, struct lp_recorded_event probe)
{
	probe.attr.inherit = probe.attr.enable_on_exec = false;
	probe.is_opened_once = true;
	lp_recorder_add_event(recorder, &probe);
}

static struct lp_error *add_to_recorder(struct lp_run *run, struct lp_session_event *event)
{
	struct lp_session *session = run->session;
	const struct lp_recorded_events *all = lp_recorder_events(run->recorder);
	struct lp_recorded_event wanted = { lp_event_attributes(session, event), event->name, .filter = event->filter };
	size_t first = all->count;

	wanted.attr.enable_on_exec &= !session->summary.has_begun;
	if (event->planned)
		LP_TRY(lp_in_kernel_add_event(session, run->recorder, event, wanted));
	else
		event->recorded = lp_recorder_add_event(run->recorder, &wanted);
	if (lp_event_is_uprobe(event) && !event->in_kernel.carrier)
		add_last_reference(run->recorder, wanted);

	size_t count = all->count - first;

	event->parts = (struct lp_recorded_events){
		lp_arena_copy(&session->arena, all->items + first, count * sizeof(struct lp_recorded_event *)), count, 0
	};
	return NULL;
}

/*
 * Probes on one instruction fire newest first. That is every pair of lines that share an address, and the entry and
 * exit of a function of one instruction. So that they fire in the order of their specs, and returns last, open them
 * backwards.
 */
static struct lp_error *add_backwards(struct lp_run *run, struct lp_event_range range, bool returns)
{
	struct lp_session_event *events = range.items;

	for (size_t end = range.count, first = end; end > 0; end = first) {
		while (first > 0 && events[first - 1].tally == events[end - 1].tally)
			first--;
		for (size_t i = first; i < end && lp_event_is_of_return(&events[i]) == returns; i++)
			LP_TRY(add_to_recorder(run, &events[i]));
	}
	return NULL;
}

static struct lp_error *define_events(struct lp_run *run, struct lp_event_range range)
{
	LP_EACH(event, &range)
		LP_TRY(define(run, event));
	return NULL;
}

static struct lp_error *add_events(struct lp_run *run, struct lp_event_range range)
{
	return add_backwards(run, range, true) ?: add_backwards(run, range, false);
}

static struct lp_error *attach_programs(struct lp_run *run, struct lp_event_range range)
{
	struct lp_session *session = run->session;

	LP_EACH(event, &range) {
		if (!event->recorded->ids.count)
			return lp_error_new(LP_NOT_FOUND, "the process ended before it could be traced");
		lp_in_kernel_add_parcels(event, &run->guardian.parcels);
		LP_TRY(lp_in_kernel_attach(session, event));
		if (event->plan && session->attacher)
			LP_TRY(session->attacher->attach(session->attacher, event->plan, event->planned,
							 event->in_kernel.carrier->fds.items[0]));
	}
	return NULL;
}

static bool needs_descendants(const struct lp_session *session)
{
	bool has_probe = session->options.takes_late_probes;

	LP_EACH(event, &session->events)
		has_probe |= lp_event_is_probe(event);
	return has_probe && !session->options.scope.system_wide;
}

static void end_threads(struct lp_run *run)
{
	LP_SCOPED_FREE struct lp_pids tids = { 0 };

	lp_recorder_end_threads(run->recorder, &tids);
}

struct lp_error *lp_place_first_events(struct lp_run *run)
{
	struct lp_session *session = run->session;
	struct lp_recorded_event side_band = { lp_side_band_attributes(session), .name = "dummy" };
	struct lp_ring_size size = run->stream.sink ? lp_session_ring_size(session) : (struct lp_ring_size){ 0 };

	LP_TRY(define_events(run, lp_all_events(session)));
	/* Their small rings come first, since the others take whatever memory may still be locked. */
	if (needs_descendants(session))
		LP_TRY(lp_descendants_new(session, run->workload.pid, &run->descendants));
	LP_TRY(lp_recorder_new(&session->cpus, size, &run->recorder));
	lp_recorder_set_idle_thread(run->recorder, run->guardian.pid);
	LP_TRY(add_events(run, lp_all_events(session)));
	run->stream.recorder = run->recorder;
	run->stream.side_band = lp_recorder_add_event(run->recorder, &side_band);
	LP_TRY(lp_attach_to_scope(session, run->recorder, run->workload.pid));
	end_threads(run);
	if (!run->stream.side_band->ids.count)
		return lp_error_new(LP_NOT_FOUND, "the process ended before it could be traced");
	return attach_programs(run, lp_all_events(session));
}

static struct lp_error *open_on_running_threads(struct lp_run *run)
{
	struct lp_error *err = run->descendants ? lp_descendants_attach(run->descendants, run->recorder)
						: lp_recorder_add_thread(run->recorder, LP_ALL_THREADS);

	end_threads(run);
	return err;
}

struct lp_error *lp_place_late_events(struct lp_run *run, struct lp_event_range range)
{
	LP_TRY(define_events(run, range));
	LP_TRY(add_events(run, range));
	LP_TRY(open_on_running_threads(run));
	/* A program writes from the moment that it is attached, and what it cannot write counts as lost. */
	LP_EACH(event, &range)
		if (event->recorded->is_cpu_wide)
			lp_recorded_event_enable(event->recorded);
	LP_TRY(attach_programs(run, range));
	lp_in_kernel_start(run->session);
	return NULL;
}

/* Helpers go first: a hit that came before its helper was on would lack its entry values. */
void lp_enable_events(struct lp_run *run, struct lp_event_range range)
{
	for (int helpers = true; helpers >= false; helpers--)
		LP_EACH(event, &range)
			if (event->is_helper == helpers && !event->recorded->attr.enable_on_exec)
				lp_recorded_event_enable(event->recorded);
}

static bool is_on_threads(const struct lp_recorded_event *part)
{
	return !part->is_cpu_wide && !part->is_opened_once;
}

/* This is quick, and the target then runs as if it had never been probed. */
static void take_off_threads(struct lp_run *run, struct lp_event_range range)
{
	LP_EACH(event, &range)
		LP_EACH(part, &event->parts)
			if (is_on_threads(*part))
				lp_recorded_event_disable(*part);
	LP_EACH(event, &range) {
		LP_EACH(part, &event->parts)
			if (is_on_threads(*part))
				lp_recorder_close_event(run->recorder, *part);
		event->is_lifted = true;
	}
	lp_descendants_renew_anchors(run->descendants);
}

static void close_for_good(struct lp_run *run, struct lp_event_range range)
{
	LP_EACH(event, &range) {
		lp_in_kernel_release_event(event);
		LP_EACH(part, &event->parts)
			lp_recorder_close_event(run->recorder, *part);
		event->is_removed = true;
	}
	/* Parcels cannot be picked out. Those that stay are not the last references, so dropping them is quick. */
	lp_parcels_drop(run->guardian.parcels.receiving_fd);
	LP_EACH(event, &run->session->events)
		if (!event->is_removed)
			lp_in_kernel_add_parcels(event, &run->guardian.parcels);
}

struct lp_error *lp_remove_events(struct lp_run *run, struct lp_event_range range)
{
	LP_SCOPED_FREE LP_VECTOR(const struct lp_plan *) plans = { 0 };

	LP_EACH(event, &range)
		if (is_first_of_plan(event) && event->format)
			LP_PUSH(&plans, event->plan);
	take_off_threads(run, range);
	close_for_good(run, range);
	LP_EACH(plan, &plans)
		LP_TRY(lp_plan_uninstall(run->session->tracefs, *plan));
	return NULL;
}

struct lp_error *lp_remove_all_events(struct lp_run *run)
{
	struct lp_session *session = run->session;

	if (run->recorder) {
		lp_in_kernel_stop(session);
		take_off_threads(run, lp_all_events(session));
		lp_skips_stop(session);
		close_for_good(run, lp_all_events(session));
		LP_EACH(other, lp_recorder_events(run->recorder))
			lp_recorder_close_event(run->recorder, *other);
		lp_in_kernel_release(session);
	}
	lp_descendants_free(LP_TAKE(run->descendants));
	return run->has_installed ? lp_group_remove(session->tracefs, session->plan_options.session_group) : NULL;
}
