/*
 * What a session holds from its opening to its closing.
 *
 * Two threads work on it. The caller's moves records from the rings to the sink, which may block for as long as it
 * likes. The supervisor does what must not wait for that. Whichever of them works holds the lock; the caller's thread
 * lets go of it inside the sink.
 */
#pragma once

#include "../stream/stream.h"
#include "attach.h"
#include "budget.h"
#include "descendants.h"
#include "guardian.h"
#include "probed_files.h"
#include "supervisor.h"
#include "workload.h"

struct lp_run {
	struct lp_session *session;
	pthread_mutex_t lock;
	struct lp_guardian guardian;
	struct lp_workload workload;
	struct lp_supervisor supervisor;
	struct lp_recorder *recorder;
	struct lp_backend_host host;
	struct lp_descendants *descendants; /* NULL where no event is ever opened on a process again */
	struct lp_stream stream;
	struct lp_probed_files files;
	struct lp_budget budget;

	struct lp_error *failure; /* the first; it ends the run */
	struct lp_error *removal_failure;
	bool has_installed, is_lifted, has_ended;

	bool may_hurry, has_hurried;
	int usual_priority;
};

/* Those that were named, or else the command; none for the whole system. It borrows from the run. */
static inline struct lp_pids lp_run_first_processes(struct lp_run *run)
{
	return lp_session_follows_command(run->session) ? (struct lp_pids){ &run->workload.pid, .count = 1 }
							: run->session->pids;
}

/* Keeps the first failure, and frees later ones. NULL is none. */
static inline void lp_run_fail(struct lp_run *run, struct lp_error *err)
{
	run->failure = lp_error_first(run->failure, err);
}

/* For an open session. It takes the plan; on failure nothing of it is left. */
struct lp_error *lp_run_add_plan(struct lp_run *run, struct lp_plan *plan);

/* Lets searches find what the scope has loaded since the last time. */
void lp_run_rescan_files(struct lp_run *run);
