/* Defines a run's events, opens them on its threads, and undoes both. */
#include "placement.h"

#include "attach.h"
#include "attributes.h"
#include "group.h"
#include "skips.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/instructions.h"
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

static void learn_of_own_probe(struct lp_run *run, struct lp_session_event *event)
{
	const struct lp_target *target = event->plan->target;

	event->is_kprobe = target->kind != LP_TARGET_FILE;
	if (!event->is_kprobe)
		event->file = lp_probed_file_watch(&run->files, target->name, lp_binary_fd(target->binary),
						   run->guardian.pid);
}

static struct lp_error *learn_of_lasting_probe(struct lp_run *run, struct lp_session_event *event)
{
	LP_SCOPED(lp_defined_sites) sites = { 0 };
	LP_SCOPED(lp_probe_profile) profile = { 0 };
	LP_SCOPED_FD int fd = -1;

	LP_TRY(lp_tracefs_list(run->session->tracefs, &sites));
	const struct lp_defined_site *site = lp_defined_event_named(&sites, event->traced).sites;

	if (!site)
		return NULL;
	event->is_kprobe = site->kind == LP_KPROBE;
	lp_probe_profile_read(run->session->tracefs, site->kind, &profile);
	event->traps = lp_probe_profile_of(&profile, event->traced).traps;
	if (event->is_kprobe || !strchr(site->place, ':'))
		return NULL;
	LP_SCOPED_FREE char *path = lp_strndup(site->place, strrchr(site->place, ':') - site->place);

	/* A path through a descriptor meant something only to whoever defined the probe. */
	if (!lp_starts_with(path, "/proc/self/"))
		lp_error_free(lp_file_open(path, &fd));
	if (fd >= 0)
		event->file = lp_probed_file_watch(&run->files, path, fd, run->guardian.pid);
	return NULL;
}

static struct lp_error *define(struct lp_run *run, struct lp_session_event *event)
{
	struct lp_session *session = run->session;
	LP_SCOPED(lp_text) format = { 0 };
	uint64_t id;

	if (event->plan)
		learn_of_own_probe(run, event);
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
	return !event->plan && lp_event_is_probe(event) ? learn_of_lasting_probe(run, event) : NULL;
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
		while (first > 0 && events[first - 1].probe_index == events[end - 1].probe_index)
			first--;
		for (size_t i = first; i < end && lp_event_is_of_return(&events[i]) == returns; i++)
			LP_TRY(add_to_recorder(run, &events[i]));
	}
	return NULL;
}

static bool is_emulated(const struct lp_session_event *event)
{
	const struct lp_target *target = event->plan->target;
	LP_SCOPED(lp_decoder) *decoder = NULL;
	LP_SCOPED(lp_error) *err = lp_decoder_new(target->arch, &decoder);
	struct lp_instruction instruction;

	LP_EACH(planned, &event->planned->sites) {
		uint64_t link_address = planned->site->link_address;

		if (err ||
		    !lp_decode(decoder, lp_binary_bytes_at(target->binary, link_address), link_address, &instruction) ||
		    !instruction.is_emulated)
			return false;
	}
	return true;
}

static struct lp_error *define_events(struct lp_run *run, struct lp_event_range range)
{
	LP_EACH(event, &range) {
		LP_TRY(define(run, event));
		event->is_emulated =
			run->session->options.budget && lp_event_is_uprobe(event) && event->plan && is_emulated(event);
	}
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
	return attach_programs(run, range);
}

static bool is_on_threads(const struct lp_recorded_event *part)
{
	return !part->is_cpu_wide && !part->is_opened_once;
}

/* This is quick, and the target then runs as if it had never been probed. */
static void take_off_threads(struct lp_run *run, struct lp_event_range range)
{
	LP_EACH(event, &range) {
		event->is_lifted = lp_event_is_probe(event);
		LP_EACH(part, &event->parts)
			if (event->is_lifted && is_on_threads(*part))
				lp_recorded_event_disable(*part);
	}
	LP_EACH(event, &range)
		LP_EACH(part, &event->parts)
			if (event->is_lifted && is_on_threads(*part))
				lp_recorder_close_event(run->recorder, *part);
	lp_descendants_renew_anchors(run->descendants);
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
	if (!run->is_lifted)
		lp_in_kernel_start(run->session);
}

void lp_lift_probes(struct lp_run *run)
{
	run->is_lifted = true;
	lp_in_kernel_stop(run->session);
	take_off_threads(run, lp_all_events(run->session));
}

struct lp_error *lp_put_probes_back(struct lp_run *run)
{
	LP_EACH(event, &run->session->events) {
		if (!event->is_lifted || event->is_removed)
			continue;
		event->is_lifted = false;
		LP_EACH(part, &event->parts)
			if (is_on_threads(*part))
				lp_recorder_reopen_event(run->recorder, *part);
	}
	LP_TRY(open_on_running_threads(run));
	run->is_lifted = false;
	lp_enable_events(run, lp_all_events(run->session));
	return NULL;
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

static void release_unused_files(struct lp_run *run)
{
	LP_EACH(file, &run->files) {
		bool is_used = false;

		LP_EACH(event, &run->session->events)
			is_used |= event->file == *file && !event->is_removed;
		if (!is_used)
			lp_probed_file_let_go(*file);
	}
}

struct lp_error *lp_remove_events(struct lp_run *run, struct lp_event_range range)
{
	take_off_threads(run, range);
	close_for_good(run, range);
	release_unused_files(run);
	LP_EACH(event, &range)
		if (is_first_of_plan(event) && event->format)
			LP_TRY(lp_plan_uninstall(run->session->tracefs, event->plan));
	return NULL;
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
		lp_in_kernel_stop(session);
		take_off_threads(run, lp_all_events(session));
		LP_EACH(event, &session->events)
			if (event->recorded)
				lp_recorded_event_disable(event->recorded);
		lp_skips_stop(session);
		close_for_good(run, lp_all_events(session));
		LP_EACH(other, lp_recorder_events(run->recorder))
			lp_recorder_close_event(run->recorder, *other);
		lp_in_kernel_release(session);
	}
	lp_probed_files_release(&run->files);
	lp_descendants_free(LP_TAKE(run->descendants));
	return run->has_installed ? lp_group_remove(session->tracefs, session->plan_options.session_group) : NULL;
}
