/* The count of a run's hits. */
#pragma once

#include "stream.h"

/* Whether some of the event's lost records may not have been hits, had they been read. */
bool lp_loss_is_bound(const struct lp_stream *stream, const struct lp_session_event *event);

/* Fills the session's summary once the stream has ended, and warns of the losses that it cannot count. */
void lp_summarize(const struct lp_stream *stream);

/* After a capture ran out of room and was salvaged: the hits that are not in it become lost. */
void lp_summarize_unwritten(const struct lp_stream *stream);
