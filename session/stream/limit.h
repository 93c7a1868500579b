/* Ends a session after some number of hits. */
#pragma once

#include "stream.h"

/* Behind an ordering sink. It passes on the first hits, counts the rest as rejected, and stops the session. */
struct lp_sink *lp_limit_sink_new(struct lp_stream *stream, struct lp_sink *next);
