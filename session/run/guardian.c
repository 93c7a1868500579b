/* Forks the guardian, and is its whole life. */
#include "guardian.h"

#include "internal/tracefs/capture.h"
#include "internal/tracefs/events.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int by_number(const void *a, const void *b)
{
	return LP_COMPARE(*(const int *)a, *(const int *)b);
}

/* Anything else that we held open would keep a reader of our output waiting, or another session's events busy. */
static void close_all_but(int *kept, size_t count)
{
	int from = 0;

	qsort(kept, count, sizeof(*kept), by_number);
	for (size_t i = 0; i < count; i++) {
		if (kept[i] > from)
			close_range(from, kept[i] - 1, 0);
		from = kept[i] + 1;
	}
	close_range(from, ~0U, 0);
}

static void guard(int parent_fd, const char *group, int capture_fd, int parcels_fd)
{
	struct pollfd parent = { .fd = parent_fd, .events = POLLIN };
	int kept[] = { parent_fd, capture_fd, parcels_fd };
	struct lp_tracefs *tracefs = NULL;

	prctl(PR_SET_NAME, "lp-guardian"); /* out of reach of "killall lineprobe" */
	close_all_but(kept, LP_COUNT(kept));
	if (TEMP_FAILURE_RETRY(poll(&parent, 1, -1)) < 0)
		return;
	if (capture_fd >= 0)
		lp_error_free(lp_capture_salvage(capture_fd));
	lp_parcels_drop(parcels_fd);
	if (group)
		lp_error_free(lp_tracefs_open(&tracefs) ?: lp_group_remove(tracefs, group));
}

struct lp_error *lp_guardian_start(const char *group, int capture_fd, struct lp_guardian *guardian)
{
	LP_SCOPED_FD int self = pidfd_open(getpid(), 0);
	sigset_t all, usual;
	int ends[2];

	if (self < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
		return lp_error_system(errno, "cannot start the process that cleans up");
	LP_SCOPED_FD int sending_fd = ends[0], receiving_fd = ends[1];

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &usual);
	int pid = fork(), failure = errno;

	if (pid == 0) {
		guard(self, group, capture_fd, receiving_fd);
		_exit(0);
	}
	pthread_sigmask(SIG_SETMASK, &usual, NULL);
	if (pid < 0)
		return lp_error_system(failure, "cannot start the process that cleans up");
	/* Done from this side, so that no probe exists while a signal to our process group could still kill it. */
	setpgid(pid, pid);
	*guardian = (struct lp_guardian){ pid, lp_take_fd(&sending_fd), lp_take_fd(&receiving_fd) };
	return NULL;
}

void lp_guardian_release(struct lp_guardian *guardian)
{
	if (!guardian->pid)
		return;
	close(guardian->sending_fd);
	close(guardian->receiving_fd);
	kill(guardian->pid, SIGKILL);
	(void)TEMP_FAILURE_RETRY(waitpid(guardian->pid, NULL, 0));
	guardian->pid = 0;
}
