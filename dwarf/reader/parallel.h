/* Independent jobs, spread over the cores. */
#pragma once

#include "internal/base/memory.h"

/* Calls job(context, 0) to job(context, count - 1) in any order, and returns when all are done. */
void lp_run_jobs(size_t count, void (*job)(void *context, size_t number), void *context);
