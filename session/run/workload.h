/* The command of a session: forked, held until its events are open, then let go. */
#pragma once

#include "internal/session/session.h"

/* A zeroed one is no command. */
struct lp_workload {
	int pid;
	int exit_fd; /* polls readable once it has ended */
	int gate_fd; /* -1 once it was let go */
	char *path;
};

struct lp_error *lp_workload_fork(const struct lp_session_scope *scope, struct lp_workload *workload);

/* Returns once the command has executed, or failed to. */
struct lp_error *lp_workload_start(struct lp_workload *workload);

/* Waits for its end, and gives its status as a shell would. */
int lp_workload_wait(struct lp_workload *workload);

/* Whether it ends within this time. */
bool lp_workload_ends_within(const struct lp_workload *workload, int milliseconds);

/* Asks it to end, with SIGTERM. If it will not, it is left running, with a notice. */
void lp_workload_end(struct lp_workload *workload, const struct lp_notices *notices);

void lp_workload_release(struct lp_workload *workload);
