/* What the running kernel can do. Each is found by trying it, once, since distributions backport. */
#pragma once

#include "internal/base/error.h"
#include "internal/base/processor.h"

enum lp_kernel_feature {
	LP_KERNEL_MMAP_BUILD_IDS,
	LP_KERNEL_LOST_COUNTS,
	LP_KERNEL_INHERITED_READS,
	LP_KERNEL_FILE_OFFSET_FETCHES,
	LP_KERNEL_BTF,
	LP_KERNEL_BPF, /* the rest are parts of it */
	LP_KERNEL_KRETPROBE_BPF,
	LP_KERNEL_BPF_LOOP,
	LP_KERNEL_SLEEPABLE_BPF,
	LP_KERNEL_UPROBE_ADDRESSES,
	LP_KERNEL_UPROBE_LINKS,
	LP_KERNEL_VECTOR_REGISTERS,
	LP_KERNEL_FEATURE_COUNT,
};

struct lp_kernel_feature_info {
	const char *name; /* as $LINEPROBE_WITHOUT takes it */
	const char *description;
	const char *needs;   /* the kernel, setting or privilege that gives it */
	const char *without; /* what lineprobe does then */
	bool is_dispensable; /* the answers are the same without it */
};

/* Why a read may fail without LP_KERNEL_SLEEPABLE_BPF. */
#define LP_NOT_IN_MEMORY "on a page that was not in memory: BPF can wait for one from Linux 6.0"

/* False too where this process may not use it, or $LINEPROBE_WITHOUT names it. Any thread may ask. */
bool lp_kernel_has_on(struct lp_processor host, enum lp_kernel_feature feature);

/* The same, but not for file offsets and vector registers, whose trials depend on the processor. */
bool lp_kernel_has(enum lp_kernel_feature feature);

/* NULL if it has; otherwise an error that names the feature, and what gives it. */
struct lp_error *lp_kernel_require(struct lp_processor host, enum lp_kernel_feature feature) LP_MUST_USE;

const struct lp_kernel_feature_info *lp_kernel_feature_info(enum lp_kernel_feature feature);

/* Before Linux 5.11 libbpf lifts this process's limit on locked memory. A command is to have the one that it had. */
void lp_restore_memory_lock_limit(void);

/* Whether kernel lockdown forbids probes, even to root. */
bool lp_kernel_is_locked_down(void);
