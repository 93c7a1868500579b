/* The time, CPUs and descriptors of this process. */
#include "internal/base/system.h"

#include "internal/base/memory.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

uint64_t lp_monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

unsigned int lp_usable_cpu_count(void)
{
	cpu_set_t cpus;

	return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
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
