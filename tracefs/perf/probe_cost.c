/* Measures the probes' own cost, with nameless probes on this thread. */
#include "internal/tracefs/probe_cost.h"

#include "internal/base/file.h"
#include "internal/base/system.h"
#include "internal/tracefs/records.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 63, RETURN_PROBE = 1 /* in attr.config */, SAMPLE_OVERHEAD = 64 };

/* getppid() calls it once, and it is about as short as kernel functions get. */
static const char kernel_routine[] = "__task_pid_nr_ns";

struct bench {
	int code_fd, probe_fds[2];
	char *place; /* the path of the code, or the kernel's function */
	void *code;
	size_t code_size;
	struct perf_event_mmap_page *ring;
	size_t ring_size;
};

static void bench_release(struct bench *bench)
{
	if (bench->ring != MAP_FAILED)
		munmap(bench->ring, bench->ring_size);
	if (bench->code != MAP_FAILED)
		munmap(bench->code, bench->code_size);
	lp_close_if_open(bench->probe_fds[1]);
	lp_close_if_open(bench->probe_fds[0]);
	lp_close_if_open(bench->code_fd);
	free(bench->place);
}
LP_DEFINE_SCOPED_VALUE(bench)

static struct lp_error *load_routine(struct bench *bench, struct lp_bytes code)
{
	if (!code.size)
		return lp_error_new(LP_UNSUPPORTED, "there is no code to probe for this processor");
	bench->code_size = code.size;
	bench->code_fd = memfd_create("probe-cost", MFD_CLOEXEC);
	if (bench->code_fd < 0)
		return lp_error_system(errno, "cannot make a file in memory");
	LP_TRY(lp_file_write(bench->code_fd, code.data, code.size));
	bench->place = lp_format("/proc/self/fd/%d", bench->code_fd);
	bench->code = mmap(NULL, code.size, PROT_READ | PROT_EXEC, MAP_PRIVATE, bench->code_fd, 0);
	return bench->code == MAP_FAILED ? lp_error_system(errno, "cannot map code to probe") : NULL;
}

static struct lp_error *open_probe(const struct bench *bench, const struct lp_probe_pair *pair, uint64_t offset,
				   bool is_return, int *fd)
{
	LP_SCOPED(lp_text) type = { 0 };

	LP_TRY(lp_file_read(pair->is_kernel ? "/sys/bus/event_source/devices/kprobe/type"
					    : "/sys/bus/event_source/devices/uprobe/type",
			    SAMPLE_OVERHEAD, &type));
	struct perf_event_attr attr = {
		.type = strtoul(lp_text_string(&type), NULL, 10),
		.size = sizeof(attr),
		.config = is_return ? RETURN_PROBE : 0,
		.config1 = (uintptr_t)bench->place,
		.config2 = pair->is_kernel ? 0 : offset,
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_TIME | (pair->stack_dump_size ? PERF_SAMPLE_STACK_USER : 0),
		.sample_stack_user = pair->stack_dump_size,
		.use_clockid = true, /* the scheduler's clock can be too coarse, as in a virtual machine */
		.clockid = CLOCK_MONOTONIC,
	};

	*fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	return *fd < 0 ? lp_error_system(errno, "cannot open a nameless probe") : NULL;
}

/* The ring holds every round, so it never wraps. */
static struct lp_error *map_ring(struct bench *bench, const struct lp_probe_pair *pair)
{
	size_t size = getpagesize();

	while (size < 2UL * ROUNDS * (pair->stack_dump_size + SAMPLE_OVERHEAD))
		size *= 2;
	bench->ring_size = getpagesize() + size;
	bench->ring = mmap(NULL, bench->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, bench->probe_fds[0], 0);
	return bench->ring == MAP_FAILED ? lp_error_system(errno, "cannot map a ring") : NULL;
}

static struct lp_error *open_probes(struct bench *bench, const struct lp_probe_pair *pair)
{
	uint64_t first = pair->first_is_emulated ? pair->routine.emulated_offset : 0;
	bool is_return = pair->second_is_return || pair->is_kernel;

	LP_TRY(open_probe(bench, pair, first, false, &bench->probe_fds[0]));
	LP_TRY(open_probe(bench, pair, is_return ? first : pair->routine.later_offset, is_return,
			  &bench->probe_fds[1]));
	LP_TRY(map_ring(bench, pair));
	if (ioctl(bench->probe_fds[1], PERF_EVENT_IOC_SET_OUTPUT, bench->probe_fds[0]) < 0)
		return lp_error_system(errno, "cannot share a ring");
	return NULL;
}

static int by_size(const void *first, const void *second)
{
	return LP_COMPARE(*(const uint64_t *)first, *(const uint64_t *)second);
}

static struct lp_error *read_median(const struct perf_event_mmap_page *ring, uint64_t *nanoseconds)
{
	struct lp_cursor records = { .rest = { (const uint8_t *)ring + ring->data_offset, ring->data_head } };
	uint64_t gaps[ROUNDS], first_time = 0;
	struct lp_record record;
	size_t hits = 0;

	while (hits < 2UL * ROUNDS && lp_record_next(&records, &record) && record.type == PERF_RECORD_SAMPLE) {
		uint64_t time = lp_word((struct lp_words){ .data = record.bytes.data }, 1);

		if (hits % 2)
			gaps[hits / 2] = time - first_time;
		first_time = time;
		hits++;
	}
	if (hits != 2UL * ROUNDS || records.rest.size)
		return lp_error_new(LP_UNSUPPORTED, "the probes on an empty function did not fire once a call");
	lp_sort(gaps, ROUNDS, sizeof(*gaps), by_size);
	*nanoseconds = gaps[ROUNDS / 2];
	return NULL;
}

struct lp_error *lp_probe_cost_measure(const struct lp_probe_pair *pair, uint64_t *nanoseconds)
{
	LP_SCOPED(bench) bench = { .code_fd = -1, .probe_fds = { -1, -1 }, .code = MAP_FAILED, .ring = MAP_FAILED };

	if (pair->is_kernel)
		bench.place = lp_strdup(kernel_routine);
	else
		LP_TRY(load_routine(&bench, pair->routine.code));
	LP_TRY(open_probes(&bench, pair));
	for (int round = 0; round < ROUNDS; round++) {
		if (pair->is_kernel)
			getppid();
		else
			((void (*)(void))bench.code)();
	}
	return read_median(bench.ring, nanoseconds);
}

struct lp_error *lp_hit_cost_measure(struct lp_idle_routine routine, bool is_emulated, uint64_t *nanoseconds, int *fd)
{
	LP_SCOPED(bench) bench = { .code_fd = -1, .probe_fds = { -1, -1 }, .code = MAP_FAILED, .ring = MAP_FAILED };
	const struct lp_probe_pair plain = { 0 };

	LP_TRY(load_routine(&bench, routine.code));
	LP_TRY(open_probe(&bench, &plain, is_emulated ? routine.emulated_offset : 0, false, &bench.probe_fds[0]));
	LP_TRY(map_ring(&bench, &plain));
	for (int call = 0; call < 2 * ROUNDS; call++)
		((void (*)(void))bench.code)();
	LP_TRY(read_median(bench.ring, nanoseconds));
	*fd = lp_take_fd(&bench.probe_fds[0]);
	return NULL;
}
