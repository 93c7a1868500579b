/* Processes, threads and mappings, from /proc. */
#include "internal/tracefs/process.h"

#include "internal/base/file.h"
#include "internal/base/map.h"
#include "internal/tracefs/kernel.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/pidfd.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_MAPS_SIZE = 256 << 20, MAX_STATUS_SIZE = 1 << 20 };
enum { STAT_FLAGS = 9, STAT_THREADS = 20, TASK_IS_EXITING = 4 }; /* fields of proc_pid_stat(5), and PF_EXITING */

static void list_numbered(const char *folder, struct lp_pids *numbers)
{
	DIR *entries = opendir(folder);

	if (!entries)
		return;
	for (struct dirent *entry; (entry = readdir(entries));)
		if (isdigit((unsigned char)entry->d_name[0]))
			LP_PUSH(numbers, (int)strtol(entry->d_name, NULL, 10));
	closedir(entries);
}

void lp_processes_list(struct lp_pids *pids)
{
	list_numbered("/proc", pids);
}

void lp_threads_list(int pid, struct lp_pids *tids)
{
	LP_SCOPED_FREE char *folder = lp_format("/proc/%d/task", pid);

	list_numbered(folder, tids);
}

/* The last number of the line "LABEL:\tNUMBER\tNUMBER", or 0. The label starts with a newline. */
static int last_number(struct lp_text *fields, const char *label)
{
	char *rest = strstr(lp_text_string(fields), label);
	int number = 0;

	for (rest = rest ? rest + strlen(label) : NULL; rest && *rest == '\t' && isdigit((unsigned char)rest[1]);)
		number = (int)strtol(rest, &rest, 10);
	return number;
}

int lp_thread_leader(int tid)
{
	LP_SCOPED(lp_text) status = { 0 };

	lp_kernel_file(&status, "/proc/%d/status", tid);
	bool is_zombie = strstr(lp_text_string(&status), "\nState:\tZ") && last_number(&status, "\nThreads:") == 1;

	return is_zombie ? 0 : last_number(&status, "\nTgid:");
}

bool lp_process_is_ending(int pid)
{
	LP_SCOPED(lp_text) status = { 0 };
	LP_SCOPED_FREE char *path = lp_format("/proc/%d/stat", pid);
	LP_SCOPED(lp_error) *err = lp_file_read(path, MAX_STATUS_SIZE, &status);
	char *field = strrchr(lp_text_string(&status), ')');
	unsigned long flags = 0, threads = 0;

	if (err)
		return !lp_error_is_shortage(err);
	for (int number = 3; field && (field = strchr(field + 1, ' ')); number++) {
		if (number == STAT_FLAGS)
			flags = strtoul(field, NULL, 10);
		else if (number == STAT_THREADS)
			threads = strtoul(field, NULL, 10);
	}
	return flags & TASK_IS_EXITING && threads <= 1;
}

/* /proc/PID/task/TID/children is not in every kernel, and may skip a child while its siblings exit. */
void lp_descendants_add(struct lp_pids *pids)
{
	LP_SCOPED_FREE struct lp_pids everyone = { 0 }, parents = { 0 };
	LP_SCOPED(lp_map) listed = { 0 };
	int self = getpid();

	lp_processes_list(&everyone);
	LP_EACH(pid, &everyone) {
		LP_SCOPED(lp_text) status = { 0 };

		lp_kernel_file(&status, "/proc/%d/status", *pid);
		LP_PUSH(&parents, last_number(&status, "\nPPid:"));
	}
	lp_map_insert(&listed, &self, sizeof(self), NULL);
	LP_EACH(pid, pids)
		lp_map_insert(&listed, pid, sizeof(*pid), NULL);
	for (size_t parent = 0; parent < pids->count; parent++) {
		for (size_t i = 0; i < everyone.count; i++)
			if (parents.items[i] == pids->items[parent] &&
			    lp_map_add(&listed, &everyone.items[i], sizeof(int)))
				LP_PUSH(pids, everyone.items[i]);
	}
}

struct lp_error *lp_proc_check(void)
{
	LP_SCOPED(lp_text) status = { 0 };
	LP_SCOPED_FREE char *only_ours = lp_format("\nNStgid:\t%d\n", getpid());
	LP_SCOPED(lp_error) *err = lp_file_read("/proc/self/status", MAX_STATUS_SIZE, &status);

	if (err && err->cause != LP_NOT_FOUND)
		return LP_TAKE(err);
	if (!err && (strstr(lp_text_string(&status), only_ours) || !strstr(status.data, "\nNStgid:")))
		return NULL;
	return lp_error_hint(
		lp_error_new(LP_UNSUPPORTED, "/proc does not show the processes of this pid namespace"),
		"mount its own, as 'unshare --mount-proc' and 'nsenter -m -p' do; or trace from outside it");
}

/* A pidfd gives the number that /proc has for the process, which is not ours if it belongs to an outer namespace. */
struct lp_error *lp_namespace_pid_of(int pid, struct lp_pid_namespace *namespace, int *inner_pid)
{
	LP_SCOPED_FD int pidfd = pidfd_open(pid, 0);
	LP_SCOPED(lp_text) info = { 0 };
	struct stat status;

	if (pidfd < 0)
		return lp_error_system(errno, "cannot open process %d", pid);
	LP_SCOPED_FREE char *info_path = lp_format("/proc/self/fdinfo/%d", pidfd);

	LP_TRY(lp_file_read(info_path, MAX_STATUS_SIZE, &info));
	int listed_pid = last_number(&info, "\nPid:");
	LP_SCOPED_FREE char *path = lp_format("/proc/%d/ns/pid", listed_pid);

	if (stat(path, &status) < 0)
		return lp_error_system(errno, "cannot find the namespace of process %d", pid);
	*namespace = (struct lp_pid_namespace){ status.st_dev, status.st_ino };
	*inner_pid = last_number(&info, "\nNSpid:") ?: listed_pid;
	return NULL;
}

/* Reads a number and the separator after it. */
static uint64_t take_number(char **text, int base)
{
	uint64_t number = strtoull(*text, text, base);

	*text += **text != '\0';
	return number;
}

/* "START-END rwxp OFFSET MAJOR:MINOR INODE   PATH" */
static struct lp_process_mapping parse_mapping(char *line)
{
	static const char deleted[] = " (deleted)";
	struct lp_process_mapping mapping = { 0 };

	mapping.runtime_start = take_number(&line, 16);
	mapping.runtime_end = take_number(&line, 16);
	for (; *line && *line != ' '; line++) {
		mapping.protection |= *line == 'r'   ? PROT_READ
				      : *line == 'w' ? PROT_WRITE
				      : *line == 'x' ? PROT_EXEC
						     : 0;
		mapping.is_shared |= *line == 's';
	}
	mapping.file_offset = take_number(&line, 16);
	mapping.major = take_number(&line, 16);
	mapping.minor = take_number(&line, 16);
	mapping.inode = take_number(&line, 10);
	line += strspn(line, " ");

	size_t length = strlen(line);

	mapping.is_deleted = length > strlen(deleted) && strcmp(line + length - strlen(deleted), deleted) == 0;
	if (mapping.is_deleted)
		line[length - strlen(deleted)] = '\0';
	mapping.path = line;
	return mapping;
}

struct lp_error *lp_mappings_read(int pid, struct lp_mappings *mappings)
{
	LP_SCOPED_FREE struct lp_pids tids = { 0 };

	/* A leader that has called pthread_exit() shows no mappings, but its threads do. */
	lp_threads_list(pid, &tids);
	for (size_t i = 0; i < tids.count && !mappings->text.size; i++) {
		LP_SCOPED_FREE char *path = lp_format("/proc/%d/maps", tids.items[i]);

		mappings->tid = tids.items[i];
		LP_TRY(lp_file_read(path, MAX_MAPS_SIZE, &mappings->text));
	}
	lp_text_char(&mappings->text, '\0');
	for (char *rest = mappings->text.data, *line; (line = strsep(&rest, "\n")) && *line;)
		LP_PUSH(mappings, parse_mapping(line));
	return NULL;
}

void lp_mappings_release(struct lp_mappings *mappings)
{
	LP_RELEASE(mappings);
	lp_text_release(&mappings->text);
}

struct lp_error *lp_mapping_open(const struct lp_mappings *mappings, const struct lp_process_mapping *mapping, int *fd)
{
	LP_SCOPED_FREE char *exact =
		lp_format("/proc/%d/map_files/%lx-%lx", mappings->tid, mapping->runtime_start, mapping->runtime_end);
	LP_SCOPED_FREE char *by_name = lp_format("/proc/%d/root%s", mappings->tid, mapping->path);
	struct lp_error *err = lp_file_open(exact, fd);
	struct stat named;

	/* map_files is for CAP_SYS_ADMIN only. Others have the name, as long as it still leads to the same file. */
	if (!err || stat(by_name, &named) < 0 || named.st_ino != mapping->inode)
		return lp_error_prefix(err, "%s", mapping->path);
	lp_error_free(err);
	return lp_file_open(by_name, fd);
}
