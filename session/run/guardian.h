/* A process that waits for ours to die, then removes the session's probes and completes its capture. */
#pragma once

#include "parcels.h"

#include "internal/base/error.h"

struct lp_guardian {
	int pid;		      /* 0 if there is none */
	int sending_fd, receiving_fd; /* of parcels; it drops those that are still there */
};

/* group may be NULL, and capture_fd -1. */
struct lp_error *lp_guardian_start(const char *group, int capture_fd, struct lp_guardian *guardian);

/* Dismisses it. */
void lp_guardian_release(struct lp_guardian *guardian);
