/* A sink that lets go of a lock for as long as the next one works. */
#pragma once

#include "internal/tracefs/capture.h"

#include <pthread.h>

/* Call it with the lock held. next stays the caller's. */
struct lp_sink *lp_unlocking_sink_new(struct lp_sink *next, pthread_mutex_t *lock);
