/* What this process asks of the system: the time, CPUs and descriptors. */
#pragma once

#include <locale.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

uint64_t lp_clock_ns(clockid_t clock);
uint64_t lp_monotonic_ns(void);
uint64_t lp_wall_clock_ns(void);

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

/* Until the scope ends, this thread's numbers have a decimal point, whatever locale a library's caller chose. */
#define LP_WITH_C_LOCALE \
	__attribute__((unused, cleanup(lp_leave_c_locale))) const locale_t lp_callers_locale = lp_enter_c_locale()
locale_t lp_enter_c_locale(void);
void lp_leave_c_locale(const locale_t *callers);
