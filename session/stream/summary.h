/* The count of a run's hits. */
#pragma once

#include "stream.h"

/* Fills the session's summary once the stream has ended, and warns of the losses that it cannot count. */
void lp_summarize(const struct lp_stream *stream);

/* After a capture ran out of room and was salvaged: the hits that are not in it become lost. */
void lp_summarize_unwritten(const struct lp_stream *stream);
