/* The tracefs group that holds one session's events. Its name says which process it belongs to. */
#pragma once

#include "internal/tracefs/events.h"

const char *lp_group_name(struct lp_arena *arena);

/* Waits a while for events that are still being closed. */
struct lp_error *lp_group_remove(struct lp_tracefs *tracefs, const char *group);

/* Removes the groups of sessions that died together with their guardians. */
void lp_groups_remove_orphans(struct lp_tracefs *tracefs);
