/* Tries each feature of the kernel in the smallest way that shows it. */
#include "internal/tracefs/features.h"

#include "internal/tracefs/events.h"
#include "internal/tracefs/vectors.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each returns 0 or an errno. */
static int try_event(struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.type = PERF_TYPE_SOFTWARE;
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.disabled = attr.exclude_kernel = true;

	LP_SCOPED_FD int fd = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd < 0 ? errno : 0;
}

static int try_mmap_build_ids(void)
{
	return try_event((struct perf_event_attr){ .mmap = true, .mmap2 = true, .build_id = true });
}

static int try_lost_counts(void)
{
	return try_event((struct perf_event_attr){ .read_format = PERF_FORMAT_LOST });
}

static int try_inherited_reads(void)
{
	return try_event(
		(struct perf_event_attr){ .inherit = true, .sample_type = PERF_SAMPLE_READ | PERF_SAMPLE_TID });
}

static int load_program(uint32_t flags, int attach_type)
{
	const struct bpf_insn return_zero[] = { { .code = BPF_ALU64 | BPF_MOV | BPF_K },
						{ .code = BPF_JMP | BPF_EXIT } };
	LIBBPF_OPTS(bpf_prog_load_opts, options, .prog_flags = flags, .expected_attach_type = attach_type);

	return bpf_prog_load(BPF_PROG_TYPE_KPROBE, "lineprobe", "MIT", return_zero, LP_COUNT(return_zero), &options);
}

static int try_program(uint32_t flags)
{
	LP_SCOPED_FD int fd = load_program(flags, 0);

	return fd < 0 ? -fd : 0;
}

static _Atomic rlim_t lifted_soft_limit = RLIM_INFINITY, lifted_hard_limit = RLIM_INFINITY;

/* Until the release that brought this helper, maps count as locked memory. */
static bool maps_are_locked(void)
{
	return libbpf_probe_bpf_helper(BPF_PROG_TYPE_SOCKET_FILTER, BPF_FUNC_ktime_get_coarse_ns, NULL) <= 0;
}

/* It is our first use of libbpf. */
static int try_bpf(void)
{
	enum { ENOUGH_FOR_MAPS = 256 << 20 };
	struct rlimit before, after;

	getrlimit(RLIMIT_MEMLOCK, &before);
	int number = try_program(0);

	getrlimit(RLIMIT_MEMLOCK, &after);
	if (after.rlim_cur != before.rlim_cur) {
		lifted_soft_limit = before.rlim_cur;
		lifted_hard_limit = before.rlim_max;
	}
	return !number && after.rlim_cur < ENOUGH_FOR_MAPS && maps_are_locked() ? EPERM : number;
}

void lp_restore_memory_lock_limit(void)
{
	if (lifted_soft_limit != RLIM_INFINITY)
		setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){ lifted_soft_limit, lifted_hard_limit });
}

static int try_helper(enum bpf_func_id helper)
{
	return libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, helper, NULL) > 0 ? 0 : ENOSYS;
}

/* A hit needs its function's address and its caller's. The latter came with this helper, and cannot be tried. */
static int try_kretprobe_bpf(void)
{
	return try_helper(BPF_FUNC_trace_vprintk);
}

static int try_bpf_loop(void)
{
	return try_helper(BPF_FUNC_loop);
}

static int try_sleepable_bpf(void)
{
	return try_program(BPF_F_SLEEPABLE);
}

/* A folder takes no uprobes, so the link fails. How it does tells what the kernel looked at. */
static int try_link_on_folder(int pid, int expected)
{
	struct lp_uprobe_links links = { "/", &(uint64_t){ 0 }, .count = 1 };
	LP_SCOPED_FD int fd = load_program(0, LP_ATTACH_UPROBE_MULTI);

	if (fd < 0)
		return -fd;
	return lp_uprobe_link_create(fd, &links, pid) < 0 && errno == expected ? 0 : ENOSYS;
}

/* Until uprobe_multi links came, bpf_get_func_ip() answered 0 for a uprobe. */
static int try_uprobe_addresses(void)
{
	return try_link_on_folder(0, EBADF);
}

/* The kernels whose links cover all the threads of a process are those that look at the pid first. */
static int try_uprobe_links(void)
{
	return try_link_on_folder(0, EBADF) ?: try_link_on_folder(-1, EINVAL);
}

static int try_btf(void)
{
	return access(LP_KERNEL_BTF_PATH, R_OK) < 0 ? errno : 0;
}

static const struct {
	int (*try)(void); /* NULL where it depends on the processor */
	struct lp_kernel_feature_info info;
} features[LP_KERNEL_FEATURE_COUNT] = {
	[LP_KERNEL_MMAP_BUILD_IDS] = { try_mmap_build_ids,
				       { "mmap-build-ids", "build ids in the records of mappings", "Linux 5.12",
					 "they are read from the files", true } },
	[LP_KERNEL_LOST_COUNTS] = { try_lost_counts,
				    { "lost-counts", "a count of each event's lost records", "Linux 6.0",
				      "a probe's lost hits are its hits less those kept", true } },
	[LP_KERNEL_INHERITED_READS] = { try_inherited_reads,
					{ "inherited-reads", "counters in the samples of children", "Linux 6.12",
					  "each child gets an idle event, which keeps its probes in place", true } },
	[LP_KERNEL_FILE_OFFSET_FETCHES] = { NULL,
					    { "file-offsets", "fetches by file offset",
					      "a kernel that does not add a file offset twice",
					      "only BPF can read a global at a return", false } },
	[LP_KERNEL_BPF] = { try_bpf,
			    { "bpf", "BPF programs on probes",
			      "CONFIG_BPF_EVENTS, and root or CAP_BPF and CAP_PERFMON; on Linux 5.10, CAP_SYS_RESOURCE too",
			      "table[i], thread-locals and most containers are unavailable, and conditions and lines cost more",
			      false } },
	[LP_KERNEL_KRETPROBE_BPF] = { try_kretprobe_bpf,
				      { "kretprobe-bpf", "BPF programs on the returns of kernel functions",
					"Linux 5.16", "those probes read and test only what tracefs can", false } },
	[LP_KERNEL_BPF_LOOP] = { try_bpf_loop,
				 { "bpf-loop", "loops by bpf_loop()", "Linux 5.17",
				   "containers and conditions on strings cost more at each hit", true } },
	[LP_KERNEL_SLEEPABLE_BPF] = { try_sleepable_bpf,
				      { "sleepable-bpf", "sleepable BPF programs on uprobes", "Linux 6.0",
					"table[i], thread-locals and the contents of containers are unavailable while their page "
					"is not in memory",
					false } },
	[LP_KERNEL_UPROBE_ADDRESSES] = { try_uprobe_addresses,
					 { "uprobe-addresses", "answers from bpf_get_func_ip() for uprobes",
					   "Linux 6.6", "BPF programs on returns need the kernel's BTF", true } },
	[LP_KERNEL_UPROBE_LINKS] = { try_uprobe_links,
				     { "uprobe-links", "uprobe_multi links", "Linux 6.10",
				       "thousands of sites take seconds to set up with -a and --no-inherit too",
				       false } },
	[LP_KERNEL_BTF] = { try_btf,
			    { "btf", "the kernel's own types", "CONFIG_DEBUG_INFO_BTF",
			      "thread-locals are unavailable, and kernel functions' parameters need a vmlinux",
			      false } },
	[LP_KERNEL_VECTOR_REGISTERS] = { NULL,
					 { "vector-registers", "reads of vector registers",
					   "sleepable BPF, BTF and the right to start real-time threads",
					   "floats are unavailable while they are in registers", false } },
};

static bool is_switched_off(const char *name)
{
	LP_SCOPED_FREE char *list = lp_format(",%s,", getenv("LINEPROBE_WITHOUT") ?: "");
	LP_SCOPED_FREE char *item = lp_format(",%s,", name);

	return strstr(list, item);
}

static bool lacks_bpf_for(enum lp_kernel_feature feature)
{
	return feature > LP_KERNEL_BPF && !lp_kernel_has(LP_KERNEL_BPF);
}

static int try_feature(struct lp_processor host, enum lp_kernel_feature feature)
{
	if (feature == LP_KERNEL_FILE_OFFSET_FETCHES)
		return lp_file_offset_fetch_try(host.idle_routine.code);
	if (feature != LP_KERNEL_VECTOR_REGISTERS)
		return features[feature].try();
	return lp_kernel_has(LP_KERNEL_SLEEPABLE_BPF) && lp_kernel_has(LP_KERNEL_BTF)
		       ? lp_vector_reading_try(host.vector_store)
		       : ENOSYS;
}

bool lp_kernel_has_on(struct lp_processor host, enum lp_kernel_feature feature)
{
	enum answer { UNASKED, YES, NO };
	static _Atomic enum answer answers[LP_KERNEL_FEATURE_COUNT];

	if (answers[feature] == UNASKED && !lacks_bpf_for(feature)) {
		int number = is_switched_off(features[feature].info.name) ? ENOSYS : try_feature(host, feature);

		if (number == EMFILE || number == ENFILE || number == ENOMEM)
			return false; /* that says nothing about the kernel */
		answers[feature] = number ? NO : YES;
	}
	return answers[feature] == YES;
}

bool lp_kernel_has(enum lp_kernel_feature feature)
{
	return features[feature].try && lp_kernel_has_on((struct lp_processor){ 0 }, feature);
}

struct lp_error *lp_kernel_require(struct lp_processor host, enum lp_kernel_feature feature)
{
	const struct lp_kernel_feature_info *info = &features[lacks_bpf_for(feature) ? LP_KERNEL_BPF : feature].info;

	return lp_kernel_has_on(host, feature)
		       ? NULL
		       : lp_error_new(LP_UNSUPPORTED, "%s need %s", info->description, info->needs);
}

const struct lp_kernel_feature_info *lp_kernel_feature_info(enum lp_kernel_feature feature)
{
	return &features[feature].info;
}
