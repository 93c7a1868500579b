/* Where a command's data goes. */
#include "cli.h"

#include "internal/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* less leaves at once if one screen holds everything, and passes colours on. Without less, cat shows the text. */
static const char default_pager[] = "command -v less >/dev/null && exec less; exec cat";

static struct lp_error *start_pager(const char *pager, struct cli_output *output)
{
	char *argv[] = { "sh", "-c", (char *)pager, NULL };
	posix_spawn_file_actions_t actions;
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) < 0)
		return lp_error_system(errno, "cannot start the pager");
	setenv("LESS", "FRSX", false);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
	int failure = posix_spawn(&output->pager_pid, "/bin/sh", &actions, NULL, argv, environ);

	posix_spawn_file_actions_destroy(&actions);
	close(ends[0]);
	output->fd = ends[1];
	output->is_open = true;
	return failure ? lp_error_system(failure, "cannot start the pager") : NULL;
}

static bool is_capture(const char *path)
{
	LP_SCOPED_FD int fd = -1;
	LP_SCOPED(lp_error) *err = lp_file_open(path, &fd);
	char magic[9] = "";

	return !err && read(fd, magic, 8) == 8 && (strcmp(magic, "PERFILE2") == 0 || strcmp(magic, "2ELIFREP") == 0);
}

struct lp_error *cli_output_open(const char *path, enum cli_paging paging, struct cli_output *output)
{
	*output = (struct cli_output){ .fd = STDOUT_FILENO };
	if (path && strcmp(path, "-") != 0) {
		/* A slip between -i and -o must not cost a recording. */
		if (is_capture(path))
			return lp_error_hint(lp_error_new(LP_USAGE, "%s is a capture, and -o would replace it", path),
					     "read it with -i, or remove it first");
		/* What was traced can be as private as the capture that it came from. */
		LP_TRY(lp_file_create(path, geteuid() == 0 ? 0600 : 0666, LP_OLD_FILE_REPLACE, &output->fd));
		output->is_open = true;
		return NULL;
	}
	if (!isatty(STDOUT_FILENO))
		return NULL;

	const char *pager = getenv("LINEPROBE_PAGER") ?: getenv("PAGER") ?: default_pager;

	output->colour = !getenv("NO_COLOR") && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
	return paging == CLI_PAGED && pager[0] ? start_pager(pager, output) : NULL;
}

void cli_output_release(struct cli_output *output)
{
	if (output->is_open)
		close(output->fd);
	if (output->pager_pid > 0)
		(void)TEMP_FAILURE_RETRY(waitpid(output->pager_pid, NULL, 0));
	*output = (struct cli_output){ 0 };
}

struct lp_error *cli_output_write(const char *path, enum cli_paging paging, struct lp_text *text)
{
	LP_SCOPED(cli_output) output = { 0 };

	LP_TRY(cli_output_open(path, paging, &output));
	return lp_text_flush(text, output.fd);
}
