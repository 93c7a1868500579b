/* perf_event_open, with its refusals put into words. */
#pragma once

#include "internal/tracefs/recorder.h"

/* Adds what lets events share a ring and a capture: one clock, and one way to tell whose a record is. */
void lp_perf_complete_attr(struct perf_event_attr *attr);

/* tid 0 is the calling thread. Without privilege, a sampling event is narrowed to user code, in *attr. */
struct lp_error *lp_perf_open(struct perf_event_attr *attr, const char *name, int tid, int cpu, int *fd);
