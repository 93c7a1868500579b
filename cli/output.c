/* Where a command's data goes. */
#include "cli.h"

#include "internal/base/file.h"
#include "internal/base/string.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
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
	if (failure) {
		close(ends[1]);
		return lp_error_system(failure, "cannot start the pager");
	}
	output->fd = ends[1];
	return NULL;
}

static bool is_any_of(const char *const *paths, size_t count, int fd, const char *output_path)
{
	for (size_t i = 0; i < count; i++)
		if (paths[i] && paths[i] != output_path && lp_path_leads_to(paths[i], fd))
			return true;
	return false;
}

/* output_path is told from the other flags' values by its address. */
static bool is_input(const struct cli *cli, int fd, const char *output_path)
{
	LP_EACH(flag, &cli->flags) {
		if (!flag->value || strcmp(flag->value, "FILE") != 0)
			continue;
		if ((flag->text && is_any_of(flag->text, 1, fd, output_path)) ||
		    (flag->list && is_any_of(flag->list->items, flag->list->count, fd, output_path)))
			return true;
	}
	for (char **word = cli->workload; word && *word; word++)
		if (lp_path_leads_to(*word, fd))
			return true;
	return is_any_of(cli->inputs.items, cli->inputs.count, fd, NULL);
}

/* Which sources a command reads is known only as it goes. */
static bool is_source(const char *path)
{
	return fnmatch("*.@(c|h|cc|cpp|cxx|hh|hpp|rs|go|f|f90|s|S|probes)", path, FNM_EXTMATCH) == 0;
}

enum contents { HOLDS_OTHER, HOLDS_PROGRAM, HOLDS_CAPTURE };

static enum contents contents_of(int fd)
{
	char start[9] = "";

	if (read(fd, start, sizeof(start) - 1) <= 0)
		return HOLDS_OTHER;
	if (lp_starts_with(start, ELFMAG) || lp_starts_with(start, "#!"))
		return HOLDS_PROGRAM;
	return strcmp(start, "PERFILE2") == 0 || strcmp(start, "2ELIFREP") == 0 ? HOLDS_CAPTURE : HOLDS_OTHER;
}

static struct lp_error *refuse(const char *path, const char *what, const char *advice)
{
	return lp_error_hint(lp_error_new(LP_USAGE, "%s is %s, and the output would replace it", path, what),
			     "%s, or remove it first", advice);
}

/* A slip between -o and -x or -i must not cost a program or a recording. */
static struct lp_error *check_replaceable(const struct cli *cli, const char *path, enum cli_output_kind kind)
{
	LP_SCOPED_FD int fd = -1;
	LP_SCOPED(lp_error) *absent = lp_file_open(path, &fd);
	enum contents contents = absent ? HOLDS_OTHER : contents_of(fd);

	if (absent)
		return NULL;
	if (contents == HOLDS_PROGRAM)
		return refuse(path, "a program", "name a program with -x and the output with -o");
	if (contents == HOLDS_CAPTURE && kind != CLI_CAPTURE)
		return refuse(path, "a capture", "read it with -i");
	if (is_source(path))
		return refuse(path, "a source file", "choose another output file");
	if (contents != HOLDS_CAPTURE && is_input(cli, fd, path))
		return refuse(path, "named as an input", "choose another output file");
	if (kind != CLI_CAPTURE)
		return NULL;

	LP_SCOPED_FREE char *kept_path = lp_format("%s.old", path);
	LP_SCOPED_FD int kept = -1;

	lp_error_free(lp_file_open(kept_path, &kept));
	if (kept >= 0 && (is_input(cli, kept, path) || contents_of(kept) == HOLDS_PROGRAM))
		return lp_error_hint(
			lp_error_new(LP_USAGE, "%s would be kept as %s, and replace that", path, kept_path),
			"choose another output file");
	return NULL;
}

static struct lp_error *open_file(const struct cli *cli, const char *path, enum cli_output_kind kind,
				  struct cli_output *output)
{
	/* What was traced can be as private as the capture that it came from. */
	unsigned int mode = kind == CLI_CAPTURE || geteuid() == 0 ? 0600 : 0666;

	LP_TRY(check_replaceable(cli, path, kind));
	LP_TRY(lp_output_file_new(path, mode, kind == CLI_CAPTURE ? LP_OLD_FILE_KEEP : LP_OLD_FILE_REPLACE,
				  &output->file));
	output->fd = lp_output_file_fd(output->file);
	return NULL;
}

struct lp_error *cli_output_open(const struct cli *cli, const char *path, enum cli_output_kind kind,
				 struct cli_output *output)
{
	*output = (struct cli_output){ .fd = STDOUT_FILENO };
	if (path && strcmp(path, "-") != 0)
		LP_TRY(open_file(cli, path, kind, output));
	if (kind == CLI_CAPTURE && isatty(output->fd))
		return lp_error_hint(lp_error_new(LP_USAGE, "a capture is not for a terminal"),
				     "send it through a pipe, or name a file with -o; 'lineprobe trace' prints hits");
	if (output->file || !isatty(STDOUT_FILENO))
		return NULL;

	const char *pager = getenv("LINEPROBE_PAGER") ?: getenv("PAGER") ?: default_pager;

	output->colour = !getenv("NO_COLOR") && strcmp(getenv("TERM") ?: "dumb", "dumb") != 0;
	return kind == CLI_PAGED && pager[0] ? start_pager(pager, output) : NULL;
}

struct lp_error *cli_output_commit(struct cli_output *output)
{
	return output->file ? lp_output_file_commit(output->file) : NULL;
}

void cli_output_release(struct cli_output *output)
{
	lp_output_file_free(output->file);
	if (output->pager_pid > 0) {
		close(output->fd);
		(void)TEMP_FAILURE_RETRY(waitpid(output->pager_pid, NULL, 0));
	}
	*output = (struct cli_output){ 0 };
}

struct lp_error *cli_open(struct cli *cli, enum cli_output_kind kind)
{
	if (cli->output.fd >= 0 || (cli->capture && !cli->output_path))
		return NULL;
	return cli_output_open(cli, cli->output_path, kind, &cli->output);
}

struct lp_error *cli_flush(struct cli *cli)
{
	LP_TRY(cli_open(cli, CLI_UNPAGED));
	return cli->output.fd < 0 ? NULL : lp_text_flush(&cli->out, cli->output.fd);
}

struct lp_error *cli_finish(struct cli *cli)
{
	return cli_flush(cli) ?: cli_output_commit(&cli->output);
}
