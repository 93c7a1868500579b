/*
 * Watches the files that a run has probes in.
 *
 * A uprobe stays on its inode and offset whatever is written there, and on Linux 6.1 the new code then gets
 * the breakpoint and the old instruction. A read lease holds a writer's open() back until the probes are out. Where
 * there is no lease to be had, a write is noticed by the file's time, a moment late.
 */
#pragma once

#include "internal/base/vector.h"

#include <sys/stat.h>

struct lp_probed_file {
	char *name;
	int fd; /* -1 once it was let go */
	struct stat status;
	bool has_lease, is_at_name;
};

struct lp_probed_files {
	LP_ITEMS(struct lp_probed_file *);
};

/*
 * Before its probes are defined. fd stays the caller's. deaf_pid is a process that blocks all signals, to take the one
 * that a writer sets off. NULL if the file cannot be opened again.
 */
struct lp_probed_file *lp_probed_file_watch(struct lp_probed_files *files, const char *name, int fd, int deaf_pid);

enum lp_file_change {
	LP_FILE_UNCHANGED,
	LP_FILE_REPLACED, /* its name is another file's now; this is said once */
	LP_FILE_WRITTEN,  /* or a writer waits; take the probes out, and then let go of it */
};

enum lp_file_change lp_probed_file_check(struct lp_probed_file *file);
void lp_probed_file_let_go(struct lp_probed_file *file);

void lp_probed_files_release(struct lp_probed_files *files);
