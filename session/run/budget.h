/*
 * Keeps the time that a run's probes take from the target within a share, by lifting them and putting them back in
 * turns.
 *
 * The run earns credit with the clock, and spends it on traps: their number, whatever became of the hits, times the
 * cost of one on this machine. BPF programs time themselves, and that is charged too. All threads are charged as if
 * they were one, so none loses more than the share. The probes are lifted when the credit is gone, and come back when
 * half a second's has been earned.
 */
#pragma once

#include "internal/base/error.h"

struct lp_run;

enum lp_trap_kind { LP_TRAP_STEPPED, LP_TRAP_EMULATED, LP_TRAP_KINDS };

struct lp_trap_cost {
	uint64_t ns;  /* 0 until it has been measured */
	int probe_fd; /* of the measurement, or -1 */
};

/* How long the target's threads have run and waited for a CPU, and how often they got one. */
struct lp_cpu_times {
	uint64_t at, running, waiting, turns;
};

struct lp_budget {
	double credit_ns;
	uint64_t settled_at, next_look;
	struct lp_trap_cost costs[LP_TRAP_KINDS];
	struct lp_cpu_times cpu_times;
	uint64_t cpu_ns; /* of the target, at the last look that needed it */
	double recent_clock, recent_own;
	double crowding; /* the clock's time for each unit of the target's own: above 1 where it waits for a CPU */

	uint64_t start, lifted_at, lifted_ns;
	bool was_lifted;
};

/* All of these need the run's lock. Without a budget they do nothing. */
void lp_budget_open(struct lp_run *run);
void lp_budget_restart_clock(struct lp_budget *budget); /* the time before does not count as observed or not */
struct lp_error *lp_budget_enforce(struct lp_run *run);

/* Just before the probes go for good: tells the stream and the summary how much was observed. */
void lp_budget_close_books(struct lp_run *run);

void lp_budget_release(struct lp_budget *budget);
