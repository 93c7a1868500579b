/* What is probed: a program or a library, the kernel, or a module. Specs on one target share its indexes. */
#pragma once

#include "internal/base/text.h"
#include "internal/dwarf/site.h"
#include "internal/dwarf/type.h"
#include "internal/probe/spec.h"
#include "internal/tracefs/events.h"

#include <time.h>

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
	const char *name;		/* the real path, "kernel", or the module's name */
	struct lp_binary *binary;	/* NULL for a kernel or module that has only kallsyms and BTF */
	const struct lp_arch *arch;	/* never NULL */
	struct lp_index *index;		/* the binary's names and lines, filled as specs ask; NULL with no binary */
	struct lp_code *code;		/* its instructions; NULL until a point is resolved in it */
	struct lp_frame_finder *frames; /* NULL until a listed site is looked up in it */
	const struct lp_notices *notices;

	const char *local_path; /* of a file: how to reach it from here, through another process's mounts if need be */
	const char *tracefs_path; /* of a file: a path to the open binary that holds nothing tracefs would split at */
	struct timespec modified; /* of a file, when it was opened */
	struct lp_kernel_target *kernel; /* of the kernel or a module */
	struct lp_arena arena;
};

struct lp_error *lp_target_open(const struct lp_target_request *request, struct lp_target **ret);
void lp_target_free(struct lp_target *target);
LP_DEFINE_SCOPED(lp_target)

/* The place of a definition: PATH:0xOFFSET(0xSEMAPHORE), _text+OFFSET or MODULE:SYMBOL+OFFSET. */
struct lp_error *lp_target_place(struct lp_target *target, const struct lp_site *site, struct lp_text *out);

/* The reverse, for a site that the kernel lists: first its target, then its address in that target's binary. */
struct lp_listed_place {
	struct lp_target_request target;
	const char *symbol; /* NULL in a file */
	uint64_t offset;
};

struct lp_listed_place lp_listed_place_parse(const struct lp_defined_site *site, struct lp_arena *arena);
bool lp_listed_place_locate(const struct lp_listed_place *place, struct lp_target *target, uint64_t *link_address);

/* The fetch that reads the memory at a link address from a site, wherever the file is loaded: @+OFFSET, @SYMBOL+N. */
struct lp_error *lp_target_global(struct lp_target *target, const struct lp_site *site, uint64_t link_address,
				  struct lp_text *out);

/* Whether the kernel needs no single step for the instruction at a site. */
bool lp_target_is_emulated(const struct lp_target *target, const struct lp_site *site);

/* LP_MISMATCH if the path in the definitions now leads to another file, where they could split an instruction. */
struct lp_error *lp_target_check_unchanged(const struct lp_target *target);

/* Whether a process may trap again and again at one probe. If so, check each; pid 0 is a command yet to start. */
bool lp_target_may_spin(const struct lp_target *target);
struct lp_error *lp_target_check_no_spin(const struct lp_target *target, int pid);

/* For probes that reach processes which nobody checks. `how` ends "cannot probe FILE". */
struct lp_error *lp_target_check_none_can_spin(const struct lp_target *target, const char *how);

/* Says which site the running kernel refused with that errno, and as much of why as it lets us find out. */
void lp_target_explain_refusal(struct lp_target *target, struct lp_tracefs *tracefs, const struct lp_site *site,
			       int system_errno, struct lp_text *out);

static inline bool lp_target_is_in_kernel(const struct lp_target *target)
{
	return target->kind != LP_TARGET_FILE;
}

static inline enum lp_probe_kind lp_target_probe_kind(const struct lp_target *target)
{
	return lp_target_is_in_kernel(target) ? LP_KPROBE : LP_UPROBE;
}

/* For a target with no binary: why `what` ("a line") cannot be had, and which package to install. LP_NO_DEBUG. */
struct lp_error *lp_target_needs_debug(const struct lp_target *target, const char *what);

/* For a target with no binary: lp_resolve_point() by kallsyms. The sites have run-time addresses and no scopes. */
struct lp_error *lp_target_resolve_kallsyms(struct lp_target *target, const struct lp_point *point,
					    struct lp_sites *sites);

/* For a target with no binary: adds the names of its functions, in no order. They live as long as the target. */
struct lp_error *lp_target_kallsyms_functions(struct lp_target *target, struct lp_strings *names);

/* Adds to the error for a function that a target lacks where else to look, if the target is the kernel. */
struct lp_error *lp_target_hint_elsewhere(struct lp_target *target, const char *function, struct lp_error *err);

/* From the running kernel's BTF. NULL when there is none, or it lacks the function. */
const struct lp_signature *lp_target_signature(struct lp_target *target, const char *function);
const struct lp_type *lp_target_btf_type(struct lp_target *target, const char *name, bool is_tag);
