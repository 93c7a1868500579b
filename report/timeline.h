/*
 * What was mapped where, and what each thread was called, at any time. Changes go in in time order, from one thread;
 * while none does, any thread may ask.
 */
#pragma once

#include "internal/tracefs/records.h"

/* One for each distinct path, build id and mode. It lives as long as the timeline. */
struct lp_mapped_file {
	const char *path; /* as recorded: "/usr/lib/libc.so.6", "[kernel.kallsyms]_text", "[vdso]", "//anon" */
	struct lp_build_id build_id; /* from the record, or else from the header; size 0 if neither has one */
	uint8_t cpu_mode;
	bool is_symbol; /* kernel code made at run time: path is its symbol */
};

/* As its record had it, also when later mappings cover a part. It lives until it is pruned. */
struct lp_mapping {
	const struct lp_mapped_file *file;
	uint64_t runtime_start, runtime_end, file_offset;
	uint64_t since;
	bool is_data;
};

/* An address space at one time. Within one version, an address that has a mapping keeps it. */
struct lp_space {
	const struct lp_piece *pieces;
	uint64_t time;
	uint64_t version; /* never reused; 0 for a space of which nothing is known */
};

struct lp_timeline;

struct lp_timeline *lp_timeline_new(const struct lp_capture_header *header); /* it borrows the header */
void lp_timeline_free(struct lp_timeline *timeline);
LP_DEFINE_SCOPED(lp_timeline)

/* A change that is older than the one before it takes that one's time. */
void lp_timeline_apply(struct lp_timeline *timeline, const struct lp_change *change);

/* Frees what only questions about earlier times would need. It is cheap to call often. */
void lp_timeline_prune(struct lp_timeline *timeline, uint64_t time);

/* The process's space in user mode, the kernel's in kernel mode, and that guest's kernel in guest kernel mode. */
struct lp_space lp_timeline_space(const struct lp_timeline *timeline, int32_t pid, uint8_t cpu_mode, uint64_t time);
const struct lp_mapping *lp_space_find(const struct lp_space *space, uint64_t runtime_address); /* NULL for none */

/* NULL if unknown. Equal names are one pointer, which lives as long as the timeline. */
const char *lp_timeline_comm(const struct lp_timeline *timeline, int32_t tid, uint64_t time);
