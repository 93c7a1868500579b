/* Opens one perf event, and explains a refusal. */
#include "open.h"

#include "internal/tracefs/features.h"

#include <errno.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
	KERNEL_ENOTSUPP = 524, /* the kernel's own number, which strerror() does not know */
	ATTR_SIZE = 128,       /* the largest that perf 6.1 reads from a capture */
};

void lp_perf_complete_attr(struct perf_event_attr *attr)
{
	attr->size = ATTR_SIZE;
	attr->disabled = true;
	attr->sample_id_all = true;
	attr->use_clockid = true;
	attr->clockid = CLOCK_MONOTONIC;
	attr->read_format = PERF_FORMAT_ID | PERF_FORMAT_LOST;
	attr->sample_type |=
		PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU;
}

static const char *advice(const struct perf_event_attr *attr, int number)
{
	if (number == EACCES || number == EPERM)
		return "run as root, or with CAP_PERFMON and the sysctl kernel.perf_event_paranoid at 2 or lower\n"
		       "another user's process needs CAP_SYS_PTRACE too";
	if (number == EMFILE)
		return "each event takes a descriptor for each thread and CPU: raise ulimit -n, or use -a or -C";
	if (number == ENOSYS)
		return "this kernel lacks CONFIG_PERF_EVENTS, or a container's seccomp profile forbids perf_event_open";
	if (attr->branch_sample_type)
		return "branch stacks need a hardware event, on a processor that records them; few virtual machines do";
	if (attr->type == PERF_TYPE_HARDWARE || attr->type == PERF_TYPE_RAW)
		return "this machine may lack the counter, as most virtual machines do; -e cpu-clock works everywhere";
	if (number == EINVAL && attr->freq)
		return "the frequency may be above /proc/sys/kernel/perf_event_max_sample_rate";
	return number == EINVAL ? "recording needs Linux 5.10 or later; 'lineprobe doctor' checks this machine" : NULL;
}

static struct lp_error *refusal(const struct perf_event_attr *attr, const char *name, int number)
{
	if (number == KERNEL_ENOTSUPP)
		return lp_error_hint(lp_error_new(LP_REFUSED, "the kernel cannot probe the instruction at %s", name),
				     "choose a neighbouring line or offset");

	struct lp_error *err = lp_error_system(number, "cannot open the event %s", name);
	const char *hint = advice(attr, number);

	return hint ? lp_error_hint(err, "%s", hint) : err;
}

/* The recorder makes up for these two, so a capture's header still has them. */
static struct perf_event_attr for_this_kernel(struct perf_event_attr attr)
{
	attr.build_id = attr.build_id && lp_kernel_has(LP_KERNEL_MMAP_BUILD_IDS);
	if (!lp_kernel_has(LP_KERNEL_LOST_COUNTS))
		attr.read_format &= ~(uint64_t)PERF_FORMAT_LOST;
	return attr;
}

struct lp_error *lp_perf_open(struct perf_event_attr *attr, const char *name, int tid, int cpu, int *fd)
{
	for (;;) {
		struct perf_event_attr asked = for_this_kernel(*attr);

		*fd = (int)syscall(SYS_perf_event_open, &asked, tid, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		if (*fd >= 0)
			return NULL;
		if (errno != EACCES || attr->type == PERF_TYPE_TRACEPOINT || attr->exclude_kernel || attr->exclude_user)
			return refusal(attr, name, errno);
		attr->exclude_kernel = attr->exclude_callchain_kernel = attr->exclude_hv = true;
	}
}

struct lp_error *lp_open_idle_event(struct perf_event_attr attr, int tid, int *fd)
{
	lp_perf_complete_attr(&attr);
	return lp_perf_open(&attr, "that stays idle", tid, -1, fd);
}
