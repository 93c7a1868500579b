/*
 * The thread that takes a run's probes out in time, however long the caller's thread is kept elsewhere: when the scope
 * ends, when their file is about to be written, and when they are over their budget.
 */
#pragma once

#include "internal/session/session.h"

#include <poll.h>
#include <pthread.h>

struct lp_run;

/* A zeroed one was never started. */
struct lp_supervisor {
	pthread_t thread;
	bool has_thread;
	int end_fd; /* polls readable once the run has ended */
	LP_VECTOR(struct pollfd) waits;
	uint64_t start, deadline;

	bool is_setting_up;
	clockid_t set_up_clock; /* the CPU time of the thread that opens the session */
	uint64_t set_up_time;
};

/* These need the run's lock. The scope's time counts from the first, and anew from the second. */
struct lp_error *lp_supervisor_start(struct lp_run *run);
void lp_supervisor_restart_clock(struct lp_run *run);

/* Ends the run, if it has not ended, and waits for the thread. Call it without the lock. */
void lp_supervisor_finish(struct lp_run *run);

/* After that: waits until the scope would have ended by itself. */
void lp_supervisor_wait_out(struct lp_run *run);

void lp_supervisor_release(struct lp_supervisor *supervisor);
