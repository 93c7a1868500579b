/* Measures how much two probes add to the time between their hits, on code that does nothing. */
#pragma once

#include "internal/base/error.h"
#include "internal/base/processor.h"

struct lp_probe_pair {
	struct lp_idle_routine routine; /* for this processor */
	bool is_kernel;
	bool first_is_emulated; /* a uprobe on an instruction that needs no single step */
	bool second_is_return;
	unsigned int stack_dump_size; /* 0 for none */
};

/* The median of some rounds. Its probes have no name, touch no file and are gone when it returns. */
struct lp_error *lp_probe_cost_measure(const struct lp_probe_pair *pair, uint64_t *nanoseconds);

/*
 * What one recorded hit of a uprobe costs a thread. The probe stays, on code that is gone, until the caller closes *fd:
 * closing it holds up every other change of probes for tens of milliseconds.
 */
struct lp_error *lp_hit_cost_measure(struct lp_idle_routine routine, bool is_emulated, uint64_t *nanoseconds, int *fd);
