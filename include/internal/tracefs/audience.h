/*
 * perf keeps a session's samples to the session's own threads, but a BPF program runs for whoever hits the probe. An
 * audience is the same choice of threads, CPUs and time, in a form that a program can test.
 */
#pragma once

#include "internal/tracefs/bpf.h"
#include "internal/tracefs/process.h"
#include "internal/tracefs/recorder.h"

struct lp_audience_request {
	struct lp_pids pids; /* none for everybody */
	bool from_exec;	     /* they join when they next run a program */
	bool no_children;    /* their children, and threads that start later, do not join */
};

struct lp_audience;

/* It starts closed. */
struct lp_error *lp_audience_new(const struct lp_audience_request *request, struct lp_audience **ret);
void lp_audience_free(struct lp_audience *audience);
LP_DEFINE_SCOPED(lp_audience)

/* The descriptors by which it follows tasks, ending in -1. They are slow to close while others have the like. */
const int *lp_audience_links(const struct lp_audience *audience);

/* Opens or closes it on those CPUs. */
void lp_audience_set_open(const struct lp_audience *audience, const struct lp_cpus *cpus, bool is_open);

/* Adds code that goes on only for a hit of the audience, and otherwise returns 0. It spoils R0 to R5. */
void lp_audience_admit(const struct lp_audience *audience, struct lp_bpf_code *code);
