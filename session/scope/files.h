/* The programs and libraries of a scope: where a spec that names no target is looked for. */
#pragma once

#include "internal/base/map.h"
#include "internal/tracefs/process.h"

struct lp_scope_file {
	const char *name; /* the path that its process knows it by */
	const char *path; /* a way for us to reach it */
	int pid;	  /* of a running process that maps it, or 0 */
	int fd;		  /* keeps such a file within reach after the process has gone; or -1 */
};

/* Set the first three; the rest is found as it is asked for. */
struct lp_scope_files {
	char *const *command;
	const struct lp_pids *pids;
	bool with_children; /* those of pids */

	LP_VECTOR(struct lp_scope_file *) found;
	bool is_complete;
	const char *root; /* a lasting way to the root folder of the first process; NULL with none */
	int root_fd;
	struct lp_map identities;
	struct lp_arena arena;
};

/* The program comes first. *ret is NULL past the last file. */
struct lp_error *lp_scope_file_at(struct lp_scope_files *files, size_t index, const struct lp_scope_file **ret);

/* Adds what these running processes have mapped by now. True if there was a new file. */
bool lp_scope_files_rescan(struct lp_scope_files *files, const struct lp_pids *pids);

void lp_scope_files_release(struct lp_scope_files *files);
LP_DEFINE_SCOPED_VALUE(lp_scope_files)
