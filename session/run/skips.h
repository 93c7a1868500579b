/* The hits of kprobes that the kernel passes over. It counts them for the whole machine. */
#pragma once

#include "../state.h"

/* Just before the events are enabled. */
void lp_skips_start(struct lp_session *session);

/* Just after they are disabled. Skips join an event's losses, which are a bound unless each would have been a hit. */
void lp_skips_stop(struct lp_session *session);
