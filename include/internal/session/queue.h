/* Lets a slow sink fall behind for a while without the rings overflowing. */
#pragma once

#include "internal/tracefs/capture.h"

/*
 * Passes a stream on from a thread of its own, and holds up to 32 MiB of it meanwhile. The next sink stays the
 * caller's; it begins and ends in the caller's thread. Its error comes back from a later call.
 */
struct lp_sink *lp_queue_sink_new(struct lp_sink *next);
