/* How a BPF program learns from the instruction pointer which site was hit. */
#pragma once

#include "internal/probe/backend.h"
#include "internal/tracefs/bpf.h"

/* Where a target's sections are at run time. Fill in the target; the rest remembers the last answer. */
struct lp_placement {
	struct lp_target *target;
	const char *section;
	uint64_t slide;
	const struct lp_uprobe_trail *trail; /* if a file's sites are known by their offsets in it; else NULL */
};

/* For the kernel or a loaded module. */
struct lp_error *lp_kernel_runtime_address(struct lp_placement *placement, uint64_t link_address, uint64_t *ret);

/* Without a trail, a site's key is as much of its run-time address as is known: a file may be loaded at any page. */
enum { LP_PAGE_OFFSET_MASK = 0xfff };

struct lp_error *lp_site_key(struct lp_placement *placement, const struct lp_site *site, uint64_t *ret);

/* A trail, if some of the installation's sites cannot be told apart without one, and it has one; else NULL. */
const struct lp_uprobe_trail *lp_trail_for(struct lp_installation *installation);
void lp_emit_file_offset(const struct lp_uprobe_trail *trail, struct lp_bpf_code *code); /* of the hit's site, to R0 */

/* The kernel moves a kprobe on an endbr64 past it, so a hit's key may be this much above its site's. */
enum { LP_KPROBE_SHIFT = 4 };

/* Sets R0 from the registers of a hit that is not a return. */
void lp_emit_probed_address(const struct lp_target *target, struct lp_bpf_code *code, enum lp_bpf_register context);

/* Replaces a set of states in R0 by whether the hit's flags are in it. It spoils R1 to R3. */
void lp_emit_flags_test(const struct lp_target *target, struct lp_bpf_code *code, enum lp_bpf_register context);

struct lp_bpf_place lp_saved_register(const struct lp_target *target, enum lp_bpf_register context,
				      unsigned int dwarf_number);
