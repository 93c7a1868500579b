/* Why a probe had no hit. A sink that passes the stream on, and notes which of the targets were ever loaded. */
#pragma once

#include "stream.h"

struct lp_sink *lp_load_watch_new(struct lp_session *session, struct lp_sink *next);

/* For the probe of this event, after the run. The text is in the session's arena. */
const char *lp_explain_no_hits(const struct lp_stream *stream, const struct lp_session_event *event, uint64_t rejected,
			       uint64_t undecided);

/* Once the command's status is known: a death that our breakpoints may have caused is said, and explains the rest. */
void lp_explain_command_death(struct lp_session *session);
