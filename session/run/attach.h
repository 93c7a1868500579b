/* Putting a session's events onto the threads of its scope. */
#pragma once

#include "../state.h"

/* Opens every event of the recorder, disabled. command_pid is that of the held command, if there is one. */
struct lp_error *lp_attach_to_scope(const struct lp_session *session, struct lp_recorder *recorder, int command_pid);

/* Appends the processes of the scope that run now: those that were named first, and then their descendants. */
void lp_scope_processes(const struct lp_session *session, struct lp_pids *pids);
