/* The work that a session gives to the kernel: conditions as filters or BPF programs, and hits that BPF writes. */
#pragma once

#include "parcels.h"

#include "internal/probe/bpf.h"

struct lp_session;
struct lp_session_event;

/* Of one event. */
struct lp_event_in_kernel {
	struct lp_recorded_event *carrier, *second_carrier; /* what its programs are attached to; or NULL */
	struct lp_bpf_output *output;
	uint64_t rejected, undecided; /* by its condition, once it is released */
};

/* Adds an event of a plan to the recorder, with its filter; or adds the events that stand in for it. */
struct lp_error *lp_in_kernel_add_event(struct lp_session *session, struct lp_recorder *recorder,
					struct lp_session_event *event, struct lp_recorded_event wanted);

/* Once the event is open. */
struct lp_error *lp_in_kernel_attach(struct lp_session *session, struct lp_session_event *event);
void lp_in_kernel_add_parcels(const struct lp_session_event *event, const struct lp_parcels *parcels);

/* The session's scope, for a program that is being attached. It is open from the start to the stop. */
struct lp_error *lp_in_kernel_audience(struct lp_session *session, const struct lp_audience **ret);
void lp_in_kernel_start(struct lp_session *session);
void lp_in_kernel_stop(struct lp_session *session);

/* Also adds what BPF missed to the event's losses. */
void lp_in_kernel_release_event(struct lp_session_event *event);

/* After that of every event. */
void lp_in_kernel_release(struct lp_session *session);
