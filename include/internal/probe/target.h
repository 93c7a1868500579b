/* What is probed: a program or a library, the kernel, or a module. Specs on one target share its indexes. */
#pragma once

#include "internal/base/text.h"
#include "internal/dwarf/site.h"

enum lp_target_kind { LP_TARGET_FILE, LP_TARGET_KERNEL, LP_TARGET_MODULE };

struct lp_target_request {
	enum lp_target_kind kind;
	const char *path;    /* the file; a module's name or path; NULL for the kernel */
	const char *vmlinux; /* -k, or NULL to find the running kernel's */
	int namespace_pid;   /* the process through whose mounts the path is seen, or 0 */
	const char *name;    /* what the file is known as, when path is only a way to reach it */
	bool must_be_live;   /* probes will be installed, so kernel files must match what runs */
	const struct lp_notices *notices;
};

struct lp_target {
	enum lp_target_kind kind;
	const char *name;	    /* the real path, "kernel", or the module's name */
	struct lp_binary *binary;   /* NULL for a kernel or module that has only kallsyms and BTF */
	const struct lp_arch *arch; /* never NULL */
	struct lp_index *index;	    /* the binary's names and lines, filled as specs ask; NULL with no binary */
	const struct lp_notices *notices;
};

struct lp_error *lp_target_open(const struct lp_target_request *request, struct lp_target **ret);
void lp_target_free(struct lp_target *target);
LP_DEFINE_SCOPED(lp_target)

/* The place of a definition: PATH:0xOFFSET(0xSEMAPHORE), _text+OFFSET or MODULE:SYMBOL+OFFSET. */
struct lp_error *lp_target_place(struct lp_target *target, const struct lp_site *site, struct lp_text *out);

/* The fetch that reads the memory at a link address from a site, wherever the file is loaded: @+OFFSET, @SYMBOL+N. */
struct lp_error *lp_target_global(struct lp_target *target, const struct lp_site *site, uint64_t link_address,
				  struct lp_text *out);
