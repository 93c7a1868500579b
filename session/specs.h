/* What session files need of specs beyond the session's own interface. */
#pragma once

#include "internal/session/session.h"

/* As lp_session_add_spec(), and each hit also says which call it belongs to, so that spans can pair by frame. */
struct lp_error *lp_session_add_call_end(struct lp_session *session, const struct lp_spec_request *request,
					 const struct lp_plan **ret);
