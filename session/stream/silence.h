/* Why a probe had no hit. A sink that passes the stream on, and notes which of the targets were ever loaded. */
#pragma once

#include "../state.h"

struct lp_sink *lp_load_watch_new(const struct lp_session *session, struct lp_sink *next);

/* For the tally of this event, after the run. The text is in the session's arena. */
const char *lp_explain_silence(struct lp_session *session, const struct lp_sink *load_watch,
			       const struct lp_session_event *event, uint64_t rejected);
