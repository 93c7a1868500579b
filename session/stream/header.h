/* The header of a session's stream. */
#pragma once

#include "../state.h"

/* Fills session->header once the events are open. They come in the session's order, and then side_band. */
struct lp_error *lp_session_fill_header(struct lp_session *session, const struct lp_recorded_event *side_band);

/* Adds the session's events from this one on, which came later. */
void lp_session_extend_header(struct lp_session *session, size_t first_event);

/* Whether some event can hit in the kernel, so that readers need to know where it is. */
bool lp_session_sees_kernel(const struct lp_session *session);
