/*
 * A sink that goes on taking records after the next one has failed, and drops them. The run can then end in the usual
 * way, with every hit counted.
 */
#pragma once

#include "internal/tracefs/capture.h"

/* The first failure to write goes to *failure, and not to the caller. next stays the caller's. */
struct lp_sink *lp_deferred_error_sink_new(struct lp_sink *next, struct lp_error **failure);
