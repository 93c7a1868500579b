/* Attaches the BPF programs. */
#include "../state.h"
#include "attributes.h"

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
	wanted.filter = event->planned->filter;
	if (session->attacher || event->planned->needs_bpf_output)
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

	/* The samples are those that the probe event would have made, so the capture says that it did. */
	event->recorded->attr.type = probe->attr.type;
	event->recorded->attr.config = probe->attr.config;
	event->recorded->attr.inherit = lp_event_attributes(session, event).inherit;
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
	return event->in_kernel.second_carrier ? attach_output(session, event) : NULL;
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
	if (!event->in_kernel.output)
		return;
	event->recorded->lost += lp_bpf_output_omitted(event->in_kernel.output, LP_BPF_MISSED);
	event->in_kernel.rejected = lp_bpf_output_omitted(event->in_kernel.output, LP_BPF_REJECTED);
	event->in_kernel.undecided = lp_bpf_output_omitted(event->in_kernel.output, LP_BPF_UNDECIDED);
	lp_bpf_output_free(LP_TAKE(event->in_kernel.output));
}

void lp_in_kernel_release(struct lp_session *session)
{
	lp_audience_free(LP_TAKE(session->audience));
}
