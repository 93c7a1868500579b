/* The time, CPUs and descriptors of this process. */
#include "internal/base/system.h"

#include "internal/base/memory.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

uint64_t lp_clock_ns(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

uint64_t lp_monotonic_ns(void)
{
	return lp_clock_ns(CLOCK_MONOTONIC);
}

uint64_t lp_wall_clock_ns(void)
{
	return lp_clock_ns(CLOCK_REALTIME);
}

unsigned int lp_usable_cpu_count(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

/* The scheduler may queue a new thread behind its parent for longer than the work takes, so it begins elsewhere. */
bool lp_start_worker(pthread_t *thread, void *(*work)(void *argument), void *argument)
{
	cpu_set_t usable, others;
	pthread_attr_t attributes;
	bool can_choose = sched_getaffinity(0, sizeof(usable), &usable) == 0 && CPU_COUNT(&usable) > 1;

	pthread_attr_init(&attributes);
	if (can_choose) {
		others = usable;
		CPU_CLR(sched_getcpu(), &others);
		pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
	}
	bool started = pthread_create(thread, &attributes, work, argument) == 0;

	pthread_attr_destroy(&attributes);
	if (started && can_choose)
		pthread_setaffinity_np(*thread, sizeof(usable), &usable);
	return started;
}

void lp_allow_many_open_files(void)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ limit.rlim_max, limit.rlim_max });
}

void lp_close_if_open(int fd)
{
	if (fd >= 0)
		close(fd);
}

const char *lp_temporary_folder(void)
{
	return getenv("TMPDIR") ?: "/tmp";
}

/* Not O_TMPFILE, which some file systems lack. */
int lp_temporary_file(void)
{
	LP_SCOPED_FREE char *path = lp_format("%s/lineprobe-XXXXXX", lp_temporary_folder());
	LP_SCOPED_FD int fd = mkostemp(path, O_CLOEXEC);

	return fd >= 0 && unlink(path) == 0 ? lp_take_fd(&fd) : -1;
}

locale_t lp_enter_c_locale(void)
{
	return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void lp_leave_c_locale(const locale_t *callers)
{
	freelocale(uselocale(*callers));
}
