/* Opens a run's events on its threads, lifts them, puts them back and removes them. */
#include "placement.h"

#include "attach.h"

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

static bool needs_descendants(const struct lp_session *session)
{
	return !session->options.scope.system_wide &&
	       (session->options.takes_late_probes ||
		LP_ANY(event, &session->events, event->plan || lp_event_is_probe(event)));
}

static struct lp_pids fixed_scope(struct lp_run *run)
{
	const struct lp_session_options *options = &run->session->options;

	if (options->budget || options->takes_late_probes ||
	    !(options->scope.system_wide || options->scope.no_children))
		return (struct lp_pids){ 0 };
	if (options->scope.system_wide)
		return (struct lp_pids){ LP_ARENA_NEW(&run->session->arena, int), .count = 1 };
	return lp_run_first_processes(run);
}

struct lp_error *lp_place_first_events(struct lp_run *run)
{
	struct lp_session *session = run->session;
	struct lp_recorded_event side_band = { lp_side_band_attributes(session), .name = "dummy" };
	struct lp_ring_size size =
		lp_stream_is_wanted(&run->stream) ? lp_session_ring_size(session) : (struct lp_ring_size){ 0 };

	LP_EACH(event, &session->events)
		if (!event->plan && event->traced.name)
			LP_TRY(lp_learn_of_event(run, event));
	/* Their small rings come first, since the others take whatever memory may still be locked. */
	if (needs_descendants(session))
		LP_TRY(lp_descendants_new(session, run->workload.pid, &run->descendants));
	LP_TRY(lp_recorder_new(&session->cpus, size, run->guardian.pid, &run->recorder));
	run->host = (struct lp_backend_host){ session->tracefs, run->recorder, &session->cpus,
					      .fixed_scope = fixed_scope(run),
					      .times_programs = session->options.budget > 0 };
	LP_TRY(lp_install_events(run, lp_all_events(session)));
	run->stream.recorder = run->recorder;
	run->stream.side_band = lp_recorder_add_event(run->recorder, &side_band);
	LP_TRY(lp_attach_to_scope(session, run->recorder, run->workload.pid));
	lp_recorder_end_threads(run->recorder, NULL);
	if (!run->stream.side_band->ids.count)
		return lp_error_new(LP_NOT_FOUND, "the process ended before it could be traced");
	return lp_attach_programs(run, lp_all_events(session));
}

static struct lp_error *open_on_running_threads(struct lp_run *run)
{
	struct lp_error *err = run->descendants ? lp_descendants_attach(run->descendants, run->recorder)
						: lp_recorder_add_thread(run->recorder, LP_ALL_THREADS);

	lp_recorder_end_threads(run->recorder, NULL);
	return err;
}

struct lp_error *lp_place_late_events(struct lp_run *run, struct lp_event_range range)
{
	LP_TRY(lp_install_events(run, range));
	LP_TRY(open_on_running_threads(run));
	/* A program writes from the moment that it is attached, and what it cannot write counts as lost. */
	LP_EACH(event, &range)
		if (event->recorded->is_cpu_wide)
			lp_recorded_event_enable(event->recorded);
	return lp_attach_programs(run, range);
}

static void list_triggers(struct lp_event_range range, struct lp_triggers *triggers)
{
	LP_EACH(event, &range)
		if (event->installation && (event == range.items || event->installation != event[-1].installation))
			LP_EACH(trigger, &event->installation->triggers)
				if (trigger->on_threads && !trigger->is_removed)
					LP_PUSH(triggers, trigger);
}

/* This is quick, and the target then runs as if it had never been probed. */
static void take_off_threads(struct lp_run *run, struct lp_event_range range)
{
	LP_SCOPED_FREE struct lp_triggers triggers = { 0 };

	list_triggers(range, &triggers);
	LP_EACH(trigger, &triggers) {
		(*trigger)->is_lifted = true;
		lp_recorded_event_disable((*trigger)->on_threads);
	}
	LP_EACH(trigger, &triggers)
		lp_recorder_close_event(run->recorder, (*trigger)->on_threads);
	lp_descendants_renew_anchors(run->descendants);
}

/* A program runs for whoever hits its probe, even through another session's breakpoint. */
static void let_programs_run(struct lp_run *run, bool may_run)
{
	if (run->host.audience)
		lp_audience_set_open(run->host.audience, &run->session->cpus, may_run);
}

/* Helpers go first: a hit that came before its helper was on would lack its entry values. */
void lp_enable_events(struct lp_run *run, struct lp_event_range range)
{
	if (run->is_lifted)
		take_off_threads(run, range);
	for (int helpers = true; helpers >= false; helpers--)
		LP_EACH(event, &range)
			if (event->is_helper == helpers && !event->recorded->attr.enable_on_exec)
				lp_recorded_event_enable(event->recorded);
	let_programs_run(run, !run->is_lifted);
}

void lp_lift_probes(struct lp_run *run)
{
	run->is_lifted = true;
	let_programs_run(run, false);
	take_off_threads(run, lp_all_events(run->session));
}

struct lp_error *lp_put_probes_back(struct lp_run *run)
{
	LP_EACH(trigger, &run->session->triggers) {
		if (!(*trigger)->is_lifted || (*trigger)->is_removed)
			continue;
		(*trigger)->is_lifted = false;
		lp_recorder_reopen_event(run->recorder, (*trigger)->on_threads);
	}
	LP_TRY(open_on_running_threads(run));
	run->is_lifted = false;
	lp_enable_events(run, lp_all_events(run->session));
	return NULL;
}

struct lp_error *lp_remove_events(struct lp_run *run, struct lp_event_range range)
{
	LP_SCOPED_FREE struct lp_triggers triggers = { 0 };
	struct lp_error *err = NULL;

	list_triggers(range, &triggers);
	take_off_threads(run, range);
	lp_close_installations(run, range);
	LP_EACH(trigger, &triggers)
		if ((*trigger)->site_count && !err)
			err = lp_tracefs_remove(run->session->tracefs, (*trigger)->is_kprobe ? LP_KPROBE : LP_UPROBE,
						(*trigger)->name.group, (*trigger)->name.name);
	LP_EACH(file, &run->files)
		if (!LP_ANY(event, &run->session->events, event->file == *file && !event->is_removed))
			lp_probed_file_let_go(*file);
	return err;
}

struct lp_error *lp_remove_probes_in(struct lp_run *run, const struct lp_probed_file *file)
{
	LP_EACH(event, &run->session->events) {
		if (event->file == file && !event->is_removed)
			LP_TRY(lp_remove_events(run, event->plan ? lp_events_of_plan(run->session, event->plan)
								 : (struct lp_event_range){ event, 1 }));
	}
	return NULL;
}

struct lp_error *lp_remove_all_events(struct lp_run *run)
{
	struct lp_session *session = run->session;

	if (run->recorder) {
		let_programs_run(run, false);
		take_off_threads(run, lp_all_events(session));
		LP_EACH(event, &session->events)
			if (event->recorded)
				lp_recorded_event_disable(event->recorded);
		lp_skips_stop(session);
		lp_close_installations(run, lp_all_events(session));
		lp_recorder_close_events(run->recorder);
		lp_audience_free(LP_TAKE(run->host.audience));
	}
	lp_probed_files_release(&run->files);
	lp_descendants_free(LP_TAKE(run->descendants));
	if (!run->has_installed)
		return NULL;

	struct lp_error *err = lp_group_remove(session->tracefs, session->plan_options.session_group);

	/* Not at the start: the kernel may take a while yet to let go of a dead session's programs. */
	lp_groups_remove_orphans(session->tracefs);
	return err;
}
