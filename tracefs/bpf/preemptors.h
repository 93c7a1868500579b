/* Real-time threads, one on each CPU, that a BPF program can wake. All that they do is to take the CPU for a moment. */
#pragma once

#include "internal/tracefs/bpf.h"

struct lp_preemptors;

struct lp_error *lp_preemptors_new(const int *cpus, size_t cpu_count, struct lp_preemptors **ret);
void lp_preemptors_free(struct lp_preemptors *preemptors);
LP_DEFINE_SCOPED(lp_preemptors)

/* Wakes the one on this CPU. It jumps if there is none, or if that has long been asleep, as in a stopped process. */
void lp_preemptors_emit_wake(const struct lp_preemptors *preemptors, struct lp_bpf_code *code,
			     struct lp_bpf_label failed);
