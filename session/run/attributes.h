/* What a session asks of perf_event_open. */
#pragma once

#include "../state.h"

struct perf_event_attr lp_event_attributes(const struct lp_session *session, const struct lp_session_event *event);

/* The event that reports mappings, names, forks and exits. Its losses are not hits. */
struct perf_event_attr lp_side_band_attributes(const struct lp_session *session);

struct lp_ring_size lp_session_ring_size(const struct lp_session *session);

/* The scope is the command alone, so its events start when it executes. */
bool lp_session_follows_command(const struct lp_session *session);
