/*
 * Failures that no error value can carry. Each says what happened and exits at once, from any thread, with no call that
 * allocates or locks. A session's guardian then removes the probes and finishes the capture.
 */
#include "cli.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

static void say(const char *text)
{
	if (write(STDERR_FILENO, text, strlen(text)) < 0)
		_exit(CLI_FAILURE);
}

/* Several workers may fail together, and one of them speaks. */
static void wait_unless_first(void)
{
	static atomic_flag is_taken = ATOMIC_FLAG_INIT;

	while (atomic_flag_test_and_set(&is_taken))
		pause();
}

void lp_out_of_memory(void)
{
	wait_unless_first();
	say("lineprobe: out of memory\n"
	    "  hint: raise the limit (ulimit -v), or ask for less: fewer sort keys or threads (-j), or a --time range\n");
	_exit(CLI_FAILURE);
}

/* A line of /proc/self/maps: "START-END PROTECTION OFFSET DEVICE INODE PATH". */
static const char *path_if_at(char *line, uintptr_t address)
{
	uintptr_t start = strtoull(line, &line, 16), end = strtoull(line + 1, &line, 16);

	return start <= address && address < end ? strchr(line, '/') : NULL;
}

static const char *mapped_file_at(uintptr_t address)
{
	static char line[PATH_MAX + 128];
	LP_SCOPED_FD int maps = open("/proc/self/maps", O_RDONLY | O_CLOEXEC);
	const char *path = NULL;

	for (size_t length = 0; !path && length < sizeof(line) && read(maps, &line[length], 1) == 1;) {
		if (line[length] != '\n') {
			if ((unsigned char)line[length] < ' ')
				line[length] = '?';
			length++;
			continue;
		}
		line[length] = '\0';
		length = 0;
		path = path_if_at(line, address);
	}
	return path;
}

/* Captures and binaries are mapped, and a page that is no longer in the file gives SIGBUS. */
static void on_bus_error(int number, siginfo_t *info, void *context)
{
	wait_unless_first();
	const char *path = info->si_code == BUS_ADRERR ? mapped_file_at((uintptr_t)info->si_addr) : NULL;

	if (!path) {
		signal(SIGBUS, SIG_DFL);
		raise(SIGBUS);
		return;
	}
	say("lineprobe: ");
	say(path);
	say(" shrank while it was being read, or its disk failed\n"
	    "  hint: try again once nothing writes to it, or work on a copy\n");
	_exit(CLI_FAILURE);
}

/* The write then fails with an errno. Ignoring the signal would do that too, but a command would inherit it. */
static void on_file_too_large(int number)
{
}

void cli_explain_fatal_signals(void)
{
	if (signal(SIGXFSZ, on_file_too_large) == SIG_IGN)
		signal(SIGXFSZ, SIG_IGN);
	sigaction(SIGBUS, &(struct sigaction){ .sa_sigaction = on_bus_error, .sa_flags = SA_SIGINFO }, NULL);
}
