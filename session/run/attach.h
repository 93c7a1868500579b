/* Putting a session's events onto the threads of its scope. */
#pragma once

#include "../state.h"

/* Opens every event of the recorder, disabled. command_pid is that of the held command, if there is one. */
struct lp_error *lp_attach_to_scope(const struct lp_session *session, struct lp_recorder *recorder, int command_pid);

/* Appends the processes of the scope that run now: those that were named first, and then their descendants. */
void lp_scope_processes(const struct lp_session *session, struct lp_pids *pids);

/* attributes.c: what a session asks of perf_event_open. */

struct perf_event_attr lp_event_attributes(const struct lp_session *session, const struct lp_session_event *event);

/* The event that reports mappings, names, forks and exits. Its losses are not hits. */
struct perf_event_attr lp_side_band_attributes(const struct lp_session *session);

struct lp_ring_size lp_session_ring_size(const struct lp_session *session);

/* The scope is the command alone, so its events start when it executes. */
bool lp_session_follows_command(const struct lp_session *session);
