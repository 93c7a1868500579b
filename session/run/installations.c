/* Sorts events into installations, and takes those through a back end's steps. */
#include "placement.h"

#include "attach.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/base/system.h"

static struct lp_installation *add_installation(struct lp_session *session, const struct lp_plan *plan)
{
	struct lp_installation *installation = *LP_PUSH(&session->installations, LP_NEW(struct lp_installation));

	installation->backend = plan ? plan->backend : NULL;
	installation->target = plan ? plan->target : NULL;
	return installation;
}

static struct lp_error *learn_of_probe(struct lp_run *run, struct lp_session_event *event)
{
	LP_SCOPED(lp_defined_sites) sites = { 0 };
	LP_SCOPED(lp_map) profile = { 0 };
	LP_SCOPED_FD int fd = -1;
	struct lp_trigger trigger = { event->traced, event->attr.config,
				      .is_return = strstr(event->format, "__probe_ret_ip") };

	LP_TRY(lp_tracefs_list(run->session->tracefs, &sites));
	const struct lp_defined_site *site = lp_defined_event_named(&sites, event->traced).sites;

	if (site) {
		trigger.is_kprobe = event->is_kprobe = site->kind == LP_KPROBE;
		lp_probe_profile_read(run->session->tracefs, site->kind, &profile);
		trigger.traps = lp_probe_profile_of(&profile, event->traced).traps;
	}
	event->installation = add_installation(run->session, NULL);
	LP_PUSH(&event->installation->triggers, trigger);
	if (!site || event->is_kprobe || !strchr(site->place, ':'))
		return NULL;
	LP_SCOPED_FREE char *path = lp_strndup(site->place, strrchr(site->place, ':') - site->place);

	/* A path through a descriptor meant something only to whoever defined the probe. */
	if (!lp_starts_with(path, "/proc/self/"))
		lp_error_free(lp_file_open(path, &fd));
	if (fd < 0)
		return NULL;
	event->file = lp_probed_file_watch(&run->files, path, fd, run->guardian.pid);

	/* Whoever defined it, it is we who put it into processes, and so must see that none spins. */
	struct lp_target **target = &event->installation->target;

	lp_error_free(lp_targets_open(&run->session->targets, &(struct lp_target_request){ .path = path }, target));
	return NULL;
}

struct lp_error *lp_learn_of_event(struct lp_run *run, struct lp_session_event *event)
{
	LP_SCOPED(lp_text) format = { 0 };
	uint64_t id;

	LP_TRY(lp_tracefs_format(run->session->tracefs, event->traced, &id, &format));
	event->attr.config = id;
	event->format = lp_arena_strdup(&run->session->arena, lp_text_string(&format));
	return lp_event_is_probe(event) ? learn_of_probe(run, event) : NULL;
}

static struct lp_recorded_event wanted_for(const struct lp_session *session, const struct lp_session_event *event)
{
	struct lp_recorded_event wanted = { lp_event_attributes(session, event), event->name, .filter = event->filter };

	wanted.attr.enable_on_exec &= !session->summary.has_begun;
	return wanted;
}

/* An installation leaves as a whole, so plans share one only where none can be removed by itself. */
static bool may_join(const struct lp_session *session, const struct lp_installation *installation,
		     const struct lp_plan *plan)
{
	const struct lp_plan *last = installation->events.items[installation->events.count - 1].plan;

	return last == plan ||
	       (!session->options.takes_late_probes && last->backend == plan->backend && last->action == plan->action);
}

struct event_list {
	LP_ITEMS(struct lp_session_event *);
};

/* Adds the event to the latest installation for its target, if it may. `firsts` gains the first event of a new one. */
static void sort_in(struct lp_run *run, struct lp_session_event *event, struct event_list *firsts)
{
	const struct lp_plan *plan = event->plan;
	struct lp_installation *latest = NULL;

	LP_EACH(first, firsts)
		if (plan && (*first)->plan && (*first)->plan->target == plan->target)
			latest = (*first)->installation;
	if (!latest || !may_join(run->session, latest, plan)) {
		LP_PUSH(firsts, event);
		if (!plan)
			return;
		latest = add_installation(run->session, plan);
	}
	event->installation = latest;
	LP_PUSH(&latest->events, { plan, event->planned, .wanted = wanted_for(run->session, event) });
	event->is_kprobe = plan->target->kind != LP_TARGET_FILE;
	if (event->is_kprobe)
		return;

	struct lp_binary *other = event->planned->sites.items[0].site->other_file;

	event->file = lp_probed_file_watch(&run->files, other ? lp_binary_name(other) : plan->target->name,
					   lp_binary_fd(other ?: plan->target->binary), run->guardian.pid);
}

/*
 * Probes may share an instruction: two lines, or the entry and exit of a function that has only one. They are to fire
 * in the order of their specs, with returns last, and each after its helpers.
 */
static void sort_in_firing_order(struct lp_run *run, struct lp_event_range range, bool returns,
				 struct event_list *firsts)
{
	for (size_t first = 0, end = 0; first < range.count; first = end) {
		while (end < range.count && range.items[end].probe_index == range.items[first].probe_index)
			end++;
		for (size_t i = end; i-- > first && lp_event_is_of_return(&range.items[i]) == returns;)
			sort_in(run, &range.items[i], firsts);
	}
}

static struct lp_error *install(struct lp_run *run, struct lp_installation *installation)
{
	struct lp_session *session = run->session;

	run->has_installed = true;
	LP_TRY(installation->backend->install(installation, &run->host));
	LP_EACH(trigger, &installation->triggers) {
		trigger->is_emulated = session->options.budget && !trigger->is_kprobe;
		for (size_t i = 0; trigger->is_emulated && i < trigger->site_count; i++)
			trigger->is_emulated = lp_target_is_emulated(installation->target, trigger->sites[i]);
		LP_PUSH(&session->triggers, trigger);
	}
	return NULL;
}

static void add_existing_event(struct lp_run *run, struct lp_session_event *event)
{
	struct lp_recorded_event wanted = wanted_for(run->session, event);

	event->recorded = lp_recorder_add_event(run->recorder, &wanted);
	if (!event->installation)
		return;

	struct lp_trigger *trigger = *LP_PUSH(&run->session->triggers, event->installation->triggers.items);

	trigger->on_threads = event->recorded;
	trigger->holders[0] = lp_trigger_add_holder(trigger, run->recorder);
}

struct lp_error *lp_install_events(struct lp_run *run, struct lp_event_range range)
{
	LP_SCOPED_FREE struct event_list firsts = { 0 };

	sort_in_firing_order(run, range, false, &firsts);
	sort_in_firing_order(run, range, true, &firsts);
	LP_EACH(event, &range)
		if (run->session->options.scope.system_wide && event->installation && event->installation->target)
			LP_TRY(lp_target_check_none_can_spin(event->installation->target, "in every process"));
	for (size_t i = firsts.count; i--;) { /* probes on one instruction fire newest first */
		if (firsts.items[i]->plan)
			LP_TRY(install(run, firsts.items[i]->installation));
		else
			add_existing_event(run, firsts.items[i]);
	}
	LP_EACH(event, &range) {
		if (!event->plan)
			continue;
		for (event->installed = event->installation->events.items; event->installed->planned != event->planned;)
			event->installed++;
		event->recorded = event->installed->recorded;
		event->format = event->installed->format;
	}
	return NULL;
}

static struct lp_error *need_audience(struct lp_run *run)
{
	const struct lp_session *session = run->session;
	struct lp_audience_request request = { lp_run_first_processes(run), lp_session_follows_command(session),
					       session->options.scope.no_children };

	return run->host.audience ? NULL : lp_audience_new(&request, &run->host.audience);
}

static void add_parcels(struct lp_run *run, const struct lp_installation *installation)
{
	if (!installation->backend || !installation->backend->runs_programs)
		return;
	LP_EACH(trigger, &installation->triggers)
		for (size_t i = 0; i < LP_COUNT(trigger->holders); i++)
			if (trigger->holders[i] && trigger->holders[i]->fds.count)
				lp_parcels_add(run->guardian.sending_fd, trigger->holders[i]->fds.items[0]);
	LP_EACH(link, &installation->links)
		lp_parcels_add(run->guardian.sending_fd, *link);
}

struct lp_error *lp_attach_programs(struct lp_run *run, struct lp_event_range range)
{
	/* It must see every fork and exec from the start, for a probe that comes later too. */
	if (run->session->options.takes_late_probes && run->session->plan_options.may_use_bpf)
		LP_TRY(need_audience(run));
	LP_EACH(event, &range) {
		struct lp_installation *installation = event->installation;

		if (!event->recorded->ids.count || (installation && installation->triggers.count &&
						    !installation->triggers.items->on_threads->ids.count))
			return lp_error_new(LP_NOT_FOUND, "the process ended before it could be traced");
		if (!event->plan || event->installed != installation->events.items || !installation->backend->attach)
			continue;

		struct lp_error *err = need_audience(run) ?: installation->backend->attach(installation, &run->host);

		add_parcels(run, installation);
		LP_TRY(err);
	}
	return NULL;
}

static void close_events(struct lp_run *run, struct lp_installation *installation)
{
	LP_EACH(trigger, &installation->triggers) {
		trigger->is_removed = true;
		for (size_t i = 0; i < LP_COUNT(trigger->holders); i++)
			if (trigger->holders[i])
				lp_recorder_close_event(run->recorder, trigger->holders[i]);
	}
	LP_EACH(link, &installation->links)
		lp_close_if_open(*link);
	LP_RELEASE(&installation->links);
	LP_EACH(event, &installation->events)
		if (event->recorded)
			lp_recorder_close_event(run->recorder, event->recorded);
	LP_EACH(event, &run->session->events)
		event->is_removed |= event->installation == installation;
}

/* With the last program, so that the kernel's waits for both overlap. */
static void let_audience_go(struct lp_run *run)
{
	if (!run->host.audience || run->session->options.takes_late_probes ||
	    LP_ANY(event, &run->session->events, !event->is_removed))
		return;
	for (const int *link = lp_audience_links(run->host.audience); *link >= 0; link++)
		lp_parcels_add(run->guardian.sending_fd, *link);
	lp_audience_free(LP_TAKE(run->host.audience));
}

void lp_close_installations(struct lp_run *run, struct lp_event_range range)
{
	LP_SCOPED_FREE LP_VECTOR(struct lp_installation *) closed = { 0 };

	LP_EACH(event, &range) {
		if (event->installation && !event->is_removed)
			close_events(run, *LP_PUSH(&closed, event->installation));
		event->is_removed = true;
	}
	let_audience_go(run);
	/* Parcels cannot be picked out. Those that stay are not the last references, so dropping them is quick. */
	lp_parcels_drop(run->guardian.receiving_fd);
	LP_EACH(installation, &run->session->installations)
		add_parcels(run, *installation);
	LP_EACH(installation, &closed)
		if ((*installation)->programs)
			(*installation)->backend->finish(*installation);
}
