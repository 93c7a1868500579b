/* Processes, threads and mappings, from /proc. */
#include "internal/tracefs/process.h"

#include "internal/base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MAX_MAPS_SIZE = 256 << 20, MAX_STATUS_SIZE = 1 << 20 };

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

int lp_thread_leader(int tid)
{
	static const char label[] = "\nTgid:";
	LP_SCOPED_FREE char *path = lp_format("/proc/%d/status", tid);
	LP_SCOPED(lp_text) status = { 0 };

	lp_error_free(lp_file_read(path, MAX_STATUS_SIZE, &status));
	const char *line = strstr(lp_text_string(&status), label);
	bool is_zombie = strstr(status.data, "\nState:\tZ") && strstr(status.data, "\nThreads:\t1\n");

	return line && !is_zombie ? (int)strtol(line + strlen(label), NULL, 10) : 0;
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
