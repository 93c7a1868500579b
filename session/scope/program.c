/* Finds a command on the PATH, and the files that it will load. */
#include "program.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/dwarf/binary.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_SCRIPT_DEPTH = 4, SHEBANG_SIZE = 256, MAX_LISTING_SIZE = 1 << 20 };

static int why_not_executable(const char *path)
{
	struct stat status;

	if (stat(path, &status) < 0 || access(path, X_OK) < 0)
		return errno;
	return S_ISDIR(status.st_mode) ? EISDIR : 0;
}

struct lp_error *lp_command_path(const char *word, char **ret)
{
	if (strchr(word, '/')) {
		int reason = why_not_executable(word);

		if (reason)
			return lp_error_system(reason, "cannot run %s", word);
		*ret = lp_strdup(word);
		return NULL;
	}
	LP_SCOPED_FREE char *folders = lp_strdup(getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin");

	for (char *rest = folders, *folder; (folder = strsep(&rest, ":"));) {
		LP_SCOPED_FREE char *path = lp_format("%s/%s", folder[0] ? folder : ".", word);

		if (!why_not_executable(path)) {
			*ret = LP_TAKE(path);
			return NULL;
		}
	}
	struct lp_error *err = lp_error_new(LP_NOT_FOUND, "cannot run %s: command not found", word);

	return why_not_executable(word) ? err : lp_error_hint(err, "for the one in this folder, write ./%s", word);
}

/* The command of a script's first line, looking through env; NULL for any other file. */
static char *interpreter_of(const char *path)
{
	char line[SHEBANG_SIZE + 1] = "", *rest;
	LP_SCOPED_FD int fd = -1;
	LP_SCOPED(lp_error) *unreadable = lp_file_open(path, &fd);

	if (unreadable || read(fd, line, SHEBANG_SIZE) < 2 || !lp_starts_with(line, "#!"))
		return NULL;
	line[strcspn(line, "\n")] = '\0';
	const char *word = strtok_r(line + 2, " \t", &rest);

	if (word && strcmp(lp_basename(word), "env") == 0) {
		do
			word = strtok_r(NULL, " \t", &rest);
		while (word && (word[0] == '-' || strchr(word, '=')));
	}
	return word ? lp_strdup(word) : NULL;
}

struct lp_error *lp_program_of_command(const char *word, char **ret)
{
	LP_SCOPED_FREE char *path = NULL;

	LP_TRY(lp_command_path(word, &path));
	for (int depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
		LP_SCOPED_FREE char *interpreter = interpreter_of(path);

		if (!interpreter)
			break;
		free(LP_TAKE(path));
		LP_TRY(lp_error_prefix(lp_command_path(interpreter, &path), "%s", word));
	}
	*ret = LP_TAKE(path);
	return NULL;
}

/* The program's loader, if it is one of the system's: a file that only asks to be examined must not get to run. */
static char *trusted_loader(struct lp_binary *binary)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(lp_binary_elf(binary), i, &segment); i++) {
		char path[PATH_MAX] = "";
		struct stat status;

		if (segment.p_type != PT_INTERP ||
		    pread(lp_binary_fd(binary), path, sizeof(path) - 1, (off_t)segment.p_offset) <= 0)
			continue;
		bool is_in_system = lp_starts_with(path, "/lib") || lp_starts_with(path, "/usr/lib") ||
				    lp_starts_with(path, "/nix/store/");

		if (is_in_system && !strstr(path, "..") && lp_starts_with(lp_basename(path), "ld") &&
		    stat(path, &status) == 0 && status.st_uid == 0)
			return lp_strdup(path);
	}
	return NULL;
}

static void read_output_of(char *const *argv, struct lp_text *out)
{
	posix_spawn_file_actions_t actions;
	char block[4096];
	int ends[2], pid;

	if (pipe2(ends, O_CLOEXEC) < 0)
		return;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	int failure = posix_spawn(&pid, argv[0], &actions, NULL, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	for (ssize_t got;
	     out->size < MAX_LISTING_SIZE && (got = TEMP_FAILURE_RETRY(read(ends[0], block, sizeof(block)))) > 0;)
		lp_text_bytes(out, block, got);
	close(ends[0]);
	if (!failure)
		(void)TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
}

/* Only the loader knows all its rules (RUNPATH, $ORIGIN, preloads, hwcaps), so ask it, as ldd does. */
void lp_program_libraries(const char *program, struct lp_text *listing, struct lp_strings *paths)
{
	LP_SCOPED(lp_binary) *binary = NULL;
	LP_SCOPED(lp_error) *not_elf = lp_binary_open(program, NULL, &binary);
	LP_SCOPED_FREE char *loader = not_elf ? NULL : trusted_loader(binary);

	if (!loader)
		return;
	read_output_of((char *[]){ loader, "--list", (char *)lp_binary_name(binary), NULL }, listing);
	lp_text_char(listing, '\0');

	/* "\tNAME => PATH (0xADDRESS)" or "\tPATH (0xADDRESS)" */
	for (char *rest = listing->data, *line; (line = strsep(&rest, "\n"));) {
		char *arrow = strstr(line, " => "), *address = strrchr(line, '(');
		const char *path = arrow ? arrow + strlen(" => ") : line + strspn(line, "\t");

		if (!address || address <= path)
			continue;
		address[-1] = '\0';
		if (arrow || strchr(path, '/'))
			LP_PUSH(paths, path);
	}
}
