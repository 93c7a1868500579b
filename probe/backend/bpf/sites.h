/* How a BPF program learns from the instruction pointer which site was hit. */
#pragma once

#include "internal/probe/backend.h"
#include "internal/tracefs/bpf.h"

/* Where a target's sections are at run time. Fill in the target; the rest remembers the last answer. */
struct lp_placement {
	struct lp_target *target;
	const char *section;
	uint64_t slide;
};

/* For the kernel or a loaded module. */
struct lp_error *lp_kernel_runtime_address(struct lp_placement *placement, uint64_t link_address, uint64_t *ret);

/* A file may be loaded at any page, so this is as much of a site's run-time address as is known. */
enum { LP_PAGE_OFFSET_MASK = 0xfff };

/* What tells a site from others: its run-time address, its offset in the page, or its offset in the file. */
struct lp_error *lp_site_key(struct lp_placement *placement, const struct lp_site *site, bool by_file_offset,
			     uint64_t *ret);

/* Whether all its sites are in one file, and some cannot be told apart by their offsets in the page. */
bool lp_needs_file_offsets(const struct lp_installation *installation);

/* The kernel moves a kprobe on an endbr64 past it, so a hit's key may be this much above its site's. */
enum { LP_KPROBE_SHIFT = 4 };
