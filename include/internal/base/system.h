/* What this process asks of the system: the time, CPUs and descriptors. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

uint64_t lp_monotonic_ns(void);

/* Those that this process may run on; at least 1. */
unsigned int lp_usable_cpu_count(void);

/* Starts a thread that shares the caller's work. */
bool lp_start_worker(pthread_t *thread, void *(*work)(void *argument), void *argument);

/* Raises the soft limit on descriptors to the hard one. */
void lp_allow_many_open_files(void);

void lp_close_if_open(int fd); /* a negative one is not open */

const char *lp_temporary_folder(void);

/* A new file there that has no name, so nothing of it can be left behind. -1 and errno on failure. */
int lp_temporary_file(void);
