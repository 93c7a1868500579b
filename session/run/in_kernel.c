/* Chooses where each condition runs, and attaches the BPF programs. */
#include "../state.h"
#include "attributes.h"

static bool has_condition(const struct lp_planned_event *event)
{
	return event->sites.count && event->sites.items->condition;
}

static bool recorder_can_apply(const struct lp_planned_event *event)
{
	LP_EACH(site, &event->sites)
		if (!site->recorded_condition)
			return false;
	return true;
}

static void say_where(const struct lp_session *session, const struct lp_session_event *event, const char *where,
		      const char *detail)
{
	lp_notice(session->options.notices, LP_DETAIL, "the condition of %s runs %s%s%s", event->planned->name, where,
		  detail ? ": " : "", detail ?: "");
}

static struct lp_error *cannot_run(const struct lp_session_event *event, const char *where, struct lp_error *cause)
{
	return lp_error_subject(lp_error_prefix(cause, "the condition cannot run %s", where), event->plan->spec->text);
}

static struct lp_error *choose_way(struct lp_session *session, const struct lp_session_event *event,
				   const char **filter, bool *wants_program)
{
	enum lp_condition_way way = session->options.conditions;
	LP_SCOPED(lp_text) text = { 0 };

	if (way == LP_CONDITION_ANYWHERE || way == LP_CONDITION_IN_FILTER) {
		LP_SCOPED(lp_error) *err = lp_condition_filter(event->planned, &text);

		if (!err) {
			*filter = lp_arena_strdup(&session->arena, lp_text_string(&text));
			say_where(session, event, "as a filter", *filter);
			return NULL;
		}
		if (way == LP_CONDITION_IN_FILTER)
			return cannot_run(event, "as a filter", LP_TAKE(err));
	}
	if (way == LP_CONDITION_IN_BPF && !session->plan_options.may_use_bpf)
		return cannot_run(event, "in BPF", lp_error_new(LP_UNSUPPORTED, "BPF is not available"));
	if (way == LP_CONDITION_IN_RECORDER &&
	    (event->planned->needs_bpf_output || !recorder_can_apply(event->planned)))
		return cannot_run(event, "in the recorder",
				  lp_error_new(LP_UNSUPPORTED, "only BPF can fetch this probe's values"));
	*wants_program = way != LP_CONDITION_IN_RECORDER && session->plan_options.may_use_bpf;
	if (!*wants_program)
		say_where(session, event, "in the recorder", NULL);
	return NULL;
}

/*
 * The probe event once more, never enabled, to hold a program. Nothing may inherit it: newer kernels detach the program
 * as soon as one thread that did has ended.
 */
static struct lp_recorded_event *add_carrier(struct lp_recorder *recorder, struct lp_recorded_event probe)
{
	probe.attr.inherit = probe.attr.enable_on_exec = false;
	probe.is_opened_once = true;
	return lp_recorder_add_event(recorder, &probe);
}

/* BPF can write only to an event of the whole CPU, and gives a sample no period. */
static struct lp_recorded_event output_for(struct lp_recorded_event probe)
{
	struct lp_recorded_event output = { probe.attr, probe.name, .is_cpu_wide = true };

	output.attr.type = PERF_TYPE_SOFTWARE;
	output.attr.config = PERF_COUNT_SW_BPF_OUTPUT;
	output.attr.inherit = output.attr.enable_on_exec = false;
	output.attr.sample_type &= ~(uint64_t)PERF_SAMPLE_PERIOD;
	return output;
}

struct lp_error *lp_in_kernel_add_event(struct lp_session *session, struct lp_recorder *recorder,
					struct lp_session_event *event, struct lp_recorded_event wanted)
{
	bool wants_program = session->attacher;

	if (has_condition(event->planned))
		LP_TRY(choose_way(session, event, &wanted.filter, &wants_program));
	if (wants_program || event->planned->needs_bpf_output)
		event->in_kernel.carrier = add_carrier(recorder, wanted);
	if (event->planned->needs_bpf_output) {
		event->in_kernel.second_carrier = add_carrier(recorder, wanted);

		/* The probe event stays off too, but it is what puts the breakpoints into children. */
		wanted.attr.enable_on_exec = false;
		lp_recorder_add_event(recorder, &wanted);
		wanted = output_for(wanted);
	}
	event->recorded = lp_recorder_add_event(recorder, &wanted);
	return NULL;
}

struct lp_error *lp_in_kernel_audience(struct lp_session *session, const struct lp_audience **ret)
{
	struct lp_audience_request request = { session->pids, .no_children = session->options.scope.no_children };

	if (lp_session_follows_command(session)) {
		request.pids = (struct lp_pids){ &session->command_pid, .count = 1 };
		request.from_exec = true;
	}
	if (!session->audience)
		LP_TRY(lp_audience_new(&request, &session->audience));
	*ret = session->audience;
	return NULL;
}

static struct lp_error *attach_output(struct lp_session *session, struct lp_session_event *event)
{
	const struct lp_recorded_event *probe = event->in_kernel.carrier;
	struct lp_bpf_output_request request = {
		.target = event->plan->target,
		.event = event->planned,
		.format = event->format,
		.builder_fd = probe->fds.items[0],
		.sender_fd = event->in_kernel.second_carrier->fds.items[0],
		.cpus = &session->cpus,
		.output_fds = event->recorded->fds.items,
	};

	LP_TRY(lp_in_kernel_audience(session, &request.audience));
	LP_TRY(lp_error_subject(lp_bpf_output_new(&request, &event->in_kernel.output), event->plan->spec->text));
	if (has_condition(event->planned))
		say_where(session, event, "in BPF", NULL);

	/* The samples are those that the probe event would have made, so the capture says that it did. */
	event->recorded->attr.type = probe->attr.type;
	event->recorded->attr.config = probe->attr.config;
	event->recorded->attr.inherit = lp_event_attributes(session, event).inherit;
	return NULL;
}

static struct lp_error *attach_condition(struct lp_session *session, const struct lp_session_event *event)
{
	LP_SCOPED(lp_error) *err =
		lp_bpf_attach_condition(event->plan->target, event->planned, event->in_kernel.carrier->fds.items[0]);

	if (err && (session->options.conditions == LP_CONDITION_IN_BPF || !recorder_can_apply(event->planned)))
		return cannot_run(event, "in BPF", LP_TAKE(err));
	say_where(session, event, err ? "in the recorder" : "in BPF", err ? err->message : NULL);
	return NULL;
}

static void add_parcel(const struct lp_parcels *parcels, const struct lp_recorded_event *carrier)
{
	if (carrier)
		lp_parcels_add(parcels, carrier->fds.items[0]);
}

void lp_in_kernel_add_parcels(const struct lp_session_event *event, const struct lp_parcels *parcels)
{
	add_parcel(parcels, event->in_kernel.carrier);
	add_parcel(parcels, event->in_kernel.second_carrier);
}

struct lp_error *lp_in_kernel_attach(struct lp_session *session, struct lp_session_event *event)
{
	if (event->in_kernel.second_carrier)
		return attach_output(session, event);
	return event->in_kernel.carrier && has_condition(event->planned) ? attach_condition(session, event) : NULL;
}

void lp_in_kernel_start(struct lp_session *session)
{
	if (session->audience)
		lp_audience_set_open(session->audience, &session->cpus, true);
}

void lp_in_kernel_stop(struct lp_session *session)
{
	if (session->audience)
		lp_audience_set_open(session->audience, &session->cpus, false);
}

void lp_in_kernel_release_event(struct lp_session_event *event)
{
	if (event->in_kernel.output)
		event->recorded->lost += lp_bpf_output_missed(event->in_kernel.output);
	lp_bpf_output_free(LP_TAKE(event->in_kernel.output));
}

void lp_in_kernel_release(struct lp_session *session)
{
	lp_audience_free(LP_TAKE(session->audience));
}
