/* perf events on some threads and CPUs, and the rings that they write to: one for each CPU. */
#pragma once

#include "internal/tracefs/bpf_ring.h"
#include "internal/tracefs/capture.h"
#include "internal/tracefs/process.h"
#include "internal/tracefs/records.h"

struct lp_cpus {
	LP_ITEMS(int);
};

/* The online CPUs; with a list such as "0,2-3", those that it names. */
struct lp_error *lp_cpus_choose(const char *list, struct lp_cpus *cpus);

/* The attributes of a hardware or software event such as "cpu-clock" or "cycles:u". False for any other name. */
bool lp_sampling_event(const char *name, struct perf_event_attr *attr);

/* Opens an event on a thread, or on ours for 0, that stays disabled and has no ring. */
struct lp_error *lp_open_idle_event(struct perf_event_attr attr, int tid, int *fd);

enum lp_recording_state {
	LP_AWAITS_THREADS, /* lp_recorder_add_thread() opens it */
	LP_IS_OPEN,
	LP_IS_CLOSED,
};

enum lp_sample_source {
	LP_FROM_EVENT,
	LP_FROM_BPF_OUTPUT, /* a program writes them to a perf event that stands in for the one in the attributes */
	LP_FROM_BPF_RING,   /* nothing is opened: the event has one id, which a program gives its hits */
};

/* What a caller sets, and what the recorder then keeps up to date. */
struct lp_recorded_event {
	struct perf_event_attr attr; /* amended to what the kernel was asked for */
	const char *name, *filter;
	enum lp_sample_source source;
	bool is_cpu_wide;    /* it is opened once on each CPU, whatever the threads */
	bool is_opened_once; /* on the idle thread and the first CPU */

	enum lp_recording_state state;
	LP_VECTOR(int) fds;	 /* for each thread, one on each CPU in order */
	LP_VECTOR(uint64_t) ids; /* from its first opening; records bear one of these after later ones too */
	uint64_t samples;	 /* handed to the sink */
	uint64_t lost;		 /* known once all are closed and drained */

	/* The recorder's own. The counts are for a kernel that does not count each event's losses. */
	struct lp_channel *channels; /* of its latest opening */
	bool is_reopened;
	uint64_t occurrences, arrivals, inferred_losses;
};

struct lp_ring_size {
	size_t bytes;	    /* a power of two; 0 for no rings, where events only count */
	bool may_shrink;    /* if that much cannot be locked in memory */
	bool wakes_at_once; /* for each record, and not only once it holds some part of its size */
};

enum { LP_ALL_THREADS = -1 };

struct lp_recorder;

/* The idle thread runs no probed code, and takes the events that only have to exist; 0 is ours. */
struct lp_error *lp_recorder_new(const struct lp_cpus *cpus, struct lp_ring_size size, int idle_tid,
				 struct lp_recorder **ret);
void lp_recorder_free(struct lp_recorder *recorder);
LP_DEFINE_SCOPED(lp_recorder)

/* Makes it on first use, as large as the other rings together within a limit. It lives as long as the recorder. */
struct lp_error *lp_recorder_bpf_ring(struct lp_recorder *recorder, const struct lp_bpf_ring **ret);

/* The result lives as long as the recorder, and borrows the strings. */
struct lp_recorded_event *lp_recorder_add_event(struct lp_recorder *recorder, const struct lp_recorded_event *wanted);

/*
 * Opens the events that await threads, disabled, on a thread or on LP_ALL_THREADS. It passes over a thread that is
 * gone, or that it has been given already.
 */
struct lp_error *lp_recorder_add_thread(struct lp_recorder *recorder, int tid);

/*
 * After each pass over a scope's threads: whether to make another. A thread or child that is born meanwhile inherits
 * the events only if its creator had them by then. Each pass takes in one more generation of those that did not. The
 * hits of one that inherited them and was added too still come only once.
 */
bool lp_recorder_needs_another_pass(struct lp_recorder *recorder);

/* After the last thread, for now. Appends those that were added since the call before, unless tids is NULL. */
void lp_recorder_end_threads(struct lp_recorder *recorder, struct lp_pids *tids);

void lp_recorded_event_enable(const struct lp_recorded_event *event);
void lp_recorded_event_disable(const struct lp_recorded_event *event);
uint64_t lp_recorded_event_count(const struct lp_recorded_event *event); /* on all its threads, ended ones too */

/*
 * Keeps its counts. Only this takes a uprobe's breakpoints out of a process; disabling leaves them in. The kernel takes
 * tens of milliseconds over the last descriptor of each probe event.
 */
void lp_recorder_close_event(struct lp_recorder *recorder, struct lp_recorded_event *event);
void lp_recorder_close_events(struct lp_recorder *recorder); /* all of them */

/* Has a closed event await threads again. */
void lp_recorder_reopen_event(struct lp_recorder *recorder, struct lp_recorded_event *event);

/* Has a drain write a mark of the probes' lifting or return, timed now, in its place among the records. */
void lp_recorder_mark_turn(struct lp_recorder *recorder, int gap_step, struct lp_observation so_far);

/* It polls readable when a ring wants draining. */
int lp_recorder_fd(const struct lp_recorder *recorder);

/* Whether records have piled up since the descriptor became readable. */
bool lp_recorder_is_behind(const struct lp_recorder *recorder);

enum lp_drain_order {
	LP_DRAIN_BY_CPU,  /* in few, large writes */
	LP_DRAIN_BY_TIME, /* across passes too, except among records that were being written at the same moment */
};

/* Writes what each ring holds to the sink, in one pass. *was_empty says that there was nothing. */
struct lp_error *lp_recorder_drain(struct lp_recorder *recorder, struct lp_sink *sink, enum lp_drain_order order,
				   bool *was_empty);
