/* What /proc says of running processes, and the perf records that would have said the same. */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/text.h"
#include "internal/base/vector.h"

struct lp_pids {
	LP_ITEMS(int);
};

/* Each appends, and appends nothing for a process that is gone. */
void lp_processes_list(struct lp_pids *pids);
void lp_threads_list(int pid, struct lp_pids *tids);

/* Appends the running children of these processes, and theirs in turn. Our own process and its children are left out.
 */
void lp_descendants_add(struct lp_pids *pids);

/* Fails if /proc numbers processes as another pid namespace does. Only lp_namespace_pid_of() works there. */
struct lp_error *lp_proc_check(void);

struct lp_pid_namespace {
	uint64_t device, inode;
};

/* The namespace that a process lives in, and its number there. */
struct lp_error *lp_namespace_pid_of(int pid, struct lp_pid_namespace *namespace, int *inner_pid);

/* The process of a thread, which may be its leader; 0 if there is none, or it has ended. */
int lp_thread_leader(int tid);

/* Whether it has ended, or has already given up its memory on the way. */
bool lp_process_is_ending(int pid);

struct lp_process_mapping {
	uint64_t runtime_start, runtime_end, file_offset;
	uint32_t major, minor;
	uint64_t inode; /* 0 where no file is behind it */
	uint32_t protection;
	bool is_shared, is_deleted;
	const char *path; /* as the process sees it, without " (deleted)" */
	struct lp_build_id build_id;
};

struct lp_mappings {
	LP_ITEMS(struct lp_process_mapping);
	struct lp_text text;
	int tid; /* the thread that was asked: one that still runs, which the leader need not be */
};

/* In address order, without build ids. */
struct lp_error *lp_mappings_read(int pid, struct lp_mappings *mappings);
void lp_mappings_release(struct lp_mappings *mappings);
LP_DEFINE_SCOPED_VALUE(lp_mappings)

/* Opens the very file that is mapped, though it be deleted or in another mount namespace. */
struct lp_error *lp_mapping_open(const struct lp_mappings *mappings, const struct lp_process_mapping *mapping, int *fd);

/* Records made up by us, as if by the event with this id, whose sample_id is TID, TIME, CPU and IDENTIFIER. */
struct lp_made_records {
	struct lp_text bytes;
	uint64_t id, time;
};

/* What a PERF_RECORD_MMAP2 has between its header and its path. */
struct lp_mmap2_fields {
	int32_t pid, tid;
	uint64_t runtime_start, size, file_offset;
	union {
		struct {
			uint32_t major, minor;
			uint64_t inode, generation;
		} file;
		struct {
			uint8_t size, reserved[3], bytes[20];
		} build_id;
	};
	uint32_t protection, flags;
};

/* Puts a build id in place of the device and inode, and says so in the header's misc, if there is one and it fits. */
void lp_mmap2_set_build_id(struct lp_mmap2_fields *fields, uint16_t *misc, const struct lp_build_id *build_id);

void lp_make_thread_records(struct lp_made_records *out, int pid); /* the name of each thread */
void lp_make_mapping_record(struct lp_made_records *out, int pid, const struct lp_process_mapping *mapping);
void lp_make_kernel_record(struct lp_made_records *out);
void lp_make_module_record(struct lp_made_records *out, const char *name, uint64_t runtime_address, uint64_t size);
void lp_make_lost_record(struct lp_made_records *out, uint64_t lost, bool is_bound);
