/* Tries each feature of the kernel in the smallest way that shows it. */
#include "internal/tracefs/features.h"

#include "internal/base/file.h"
#include "internal/tracefs/vectors.h"

#include <bpf/bpf.h>
#include <errno.h>
#include <linux/perf_event.h>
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

static int try_bpf(void)
{
	return try_program(0);
}

static int try_sleepable_bpf(void)
{
	return lp_kernel_has(LP_KERNEL_BPF) ? try_program(BPF_F_SLEEPABLE) : ENOSYS;
}

/*
 * A folder takes no uprobes, so both links fail. The kernels whose links cover all the threads of a process are those
 * that look at the pid first.
 */
static int try_uprobe_links(void)
{
	struct lp_uprobe_links links = { "/", &(uint64_t){ 0 }, .count = 1 };
	LP_SCOPED_FD int fd = load_program(0, LP_ATTACH_UPROBE_MULTI);

	if (fd < 0)
		return -fd;
	return lp_uprobe_link_create(fd, &links, 0) < 0 && errno == EBADF &&
			       lp_uprobe_link_create(fd, &links, -1) < 0 && errno == EINVAL
		       ? 0
		       : ENOSYS;
}

static int try_btf(void)
{
	return access(LP_KERNEL_BTF_PATH, R_OK) < 0 ? errno : 0;
}

static int try_vector_registers(void)
{
	return lp_kernel_has(LP_KERNEL_SLEEPABLE_BPF) && lp_kernel_has(LP_KERNEL_BTF) ? lp_vector_reading_try()
										      : ENOSYS;
}

static const struct {
	int (*try)(void);
	struct lp_kernel_feature_info info;
} features[LP_KERNEL_FEATURE_COUNT] = {
	[LP_KERNEL_MMAP_BUILD_IDS] = { try_mmap_build_ids,
				       { "mmap-build-ids", "build ids in the records of mappings", "Linux 5.12",
					 "they are read from the files" } },
	[LP_KERNEL_LOST_COUNTS] = { try_lost_counts,
				    { "lost-counts", "a count of each event's lost records", "Linux 6.0",
				      "a probe's lost hits are its hits less those kept" } },
	[LP_KERNEL_INHERITED_READS] = { try_inherited_reads,
					{ "inherited-reads", "counters in the samples of children", "Linux 6.12",
					  "each child gets an idle event, which keeps its probes in place" } },
	[LP_KERNEL_BPF] = { try_bpf,
			    { "bpf", "BPF programs on probes", "CONFIG_BPF_EVENTS, and root or CAP_BPF and CAP_PERFMON",
			      "the recorder counts lines and applies conditions, and long strings are cut sooner" } },
	[LP_KERNEL_SLEEPABLE_BPF] = { try_sleepable_bpf,
				      { "sleepable-bpf", "sleepable BPF programs on uprobes", "Linux 6.0",
					"values such as table[i] and thread-locals are unavailable" } },
	[LP_KERNEL_UPROBE_LINKS] = { try_uprobe_links,
				     { "uprobe-links", "uprobe_multi links", "Linux 6.10",
				       "thousands of sites take seconds to set up with -a and --no-inherit too" } },
	[LP_KERNEL_BTF] = { try_btf,
			    { "btf", "the kernel's own types", "CONFIG_DEBUG_INFO_BTF",
			      "thread-locals are unavailable, and kernel functions' parameters need a vmlinux" } },
	[LP_KERNEL_VECTOR_REGISTERS] = { try_vector_registers,
					 { "vector-registers", "reads of vector registers",
					   "x86-64, sleepable BPF, BTF and the right to start real-time threads",
					   "floats are unavailable while they are in registers" } },
};

static bool is_switched_off(const char *name)
{
	LP_SCOPED_FREE char *list = lp_format(",%s,", getenv("LINEPROBE_WITHOUT") ?: "");
	LP_SCOPED_FREE char *item = lp_format(",%s,", name);

	return strstr(list, item);
}

bool lp_kernel_has(enum lp_kernel_feature feature)
{
	enum answer { UNASKED, YES, NO };
	static _Atomic enum answer answers[LP_KERNEL_FEATURE_COUNT];

	if (answers[feature] == UNASKED) {
		int number = is_switched_off(features[feature].info.name) ? ENOSYS : features[feature].try();

		if (number == EMFILE || number == ENFILE || number == ENOMEM)
			return false; /* that says nothing about the kernel */
		answers[feature] = number ? NO : YES;
	}
	return answers[feature] == YES;
}

struct lp_error *lp_kernel_require(enum lp_kernel_feature feature)
{
	const struct lp_kernel_feature_info *info = &features[feature].info;

	if (feature == LP_KERNEL_SLEEPABLE_BPF && !lp_kernel_has(LP_KERNEL_BPF))
		info = &features[LP_KERNEL_BPF].info;
	return lp_kernel_has(feature) ? NULL
				      : lp_error_new(LP_UNSUPPORTED, "%s need %s", info->description, info->needs);
}

const struct lp_kernel_feature_info *lp_kernel_feature_info(enum lp_kernel_feature feature)
{
	return &features[feature].info;
}

bool lp_kernel_is_locked_down(void)
{
	enum { MAX_SIZE = 256 };
	LP_SCOPED(lp_text) modes = { 0 };

	lp_error_free(lp_file_read("/sys/kernel/security/lockdown", MAX_SIZE, &modes));
	return strstr(lp_text_string(&modes), "[confidentiality]");
}
