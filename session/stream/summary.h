/* The count of a run's hits. */
#pragma once

#include "stream.h"

/* Fills the session's summary once the stream has ended, and warns of the losses that it cannot count. */
void lp_summarize(const struct lp_stream *stream);
