/* The probes of `steps`. */
#pragma once

#include "internal/session/session.h"

enum { LP_MAX_STEP_DEPTH = 64 };

/* For a spec that names a function: its entry, its lines and its return. *entry is the plan of the first. */
struct lp_error *lp_session_add_steps(struct lp_session *session, const struct lp_spec_request *request,
				      unsigned int depth, const struct lp_plan **entry);
