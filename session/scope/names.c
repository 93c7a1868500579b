/* Running processes, by name. */
#include "internal/session/session.h"

#include "internal/base/file.h"
#include "internal/tracefs/kernel.h"

#include <ctype.h>
#include <limits.h>
#include <unistd.h>

enum { LONGEST_COMM = 15 };

/* The kernel cuts a long name, so then the command line must have the rest: as the program, or as a script. */
static bool has_name(int pid, const char *name)
{
	LP_SCOPED(lp_text) comm = { 0 }, command_line = { 0 };
	size_t length = LP_MIN(strlen(name), (size_t)LONGEST_COMM);

	lp_kernel_file(&comm, "/proc/%d/comm", pid);
	if (comm.size != length + strlen("\n") || memcmp(comm.data, name, length) != 0)
		return false;
	if (!name[length])
		return true;
	const char *word = lp_kernel_file(&command_line, "/proc/%d/cmdline", pid);

	for (int i = 0; i < 2 && word < command_line.data + command_line.size; i++, word += strlen(word) + 1)
		if (strcmp(lp_basename(word), name) == 0)
			return true;
	return false;
}

/* A server may have renamed itself. */
static bool runs_program(int pid, const char *name)
{
	LP_SCOPED_FREE char *link = lp_format("/proc/%d/exe", pid);
	char path[PATH_MAX] = "";

	return readlink(link, path, sizeof(path) - 1) > 0 && strcmp(lp_basename(path), name) == 0;
}

struct lp_error *lp_session_scope_add(struct lp_session_scope *scope, const char *id_or_name)
{
	LP_SCOPED_FREE struct lp_pids all = { 0 };
	size_t before = scope->pids.count;
	char *end;
	long pid = strtol(id_or_name, &end, 10);

	if (!*end && (!isdigit((unsigned char)*id_or_name) || pid <= 0 || pid > INT_MAX))
		return lp_error_new(LP_USAGE, "'%s' is not a process id or a name", id_or_name);
	if (!*end) {
		LP_PUSH(&scope->pids, (int)pid);
		return NULL;
	}
	lp_processes_list(&all);
	LP_EACH(other, &all)
		if (*other != getpid() && (has_name(*other, id_or_name) || runs_program(*other, id_or_name)) &&
		    lp_thread_leader(*other))
			LP_PUSH(&scope->pids, *other);
	if (scope->pids.count == before)
		return lp_error_hint(lp_error_new(LP_NOT_FOUND, "no process is named '%s'", id_or_name),
				     "give the whole name, as `ps -e` shows it, or a process id");
	return NULL;
}
