/* A session's programs and libraries, as the resolver asks for them. */
#pragma once

#include "../state.h"

struct lp_session_files {
	struct lp_loaded_files files;
	struct lp_session *session;
};

struct lp_session_files lp_session_files(struct lp_session *session);
