/* One stream into two sinks. */
#pragma once

#include "internal/tracefs/capture.h"

/* It takes the first, and borrows the second. */
struct lp_sink *lp_tee_sink_new(struct lp_sink *first, struct lp_sink *second);
