/* Forks, releases and ends the command, as another user if need be. */
#include "workload.h"

#include "../scope/program.h"

#include "internal/base/string.h"
#include "internal/base/system.h"
#include "internal/tracefs/features.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <sys/pidfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_ACCOUNT_SIZE = 1 << 14, PATIENCE_MS = 2000, STATUS_NOT_RUN = 127, STATUS_OF_SIGNALS = 128 };

/* Looked up before the fork: a child of a threaded program cannot safely do it. */
struct account {
	struct passwd entry;
	char strings[MAX_ACCOUNT_SIZE];
	gid_t *groups;
	int group_count;
	LP_VECTOR(char *) environment;
	struct lp_arena arena;
};

static void account_release(struct account *account)
{
	LP_RELEASE(&account->environment);
	lp_arena_release(&account->arena);
}
LP_DEFINE_SCOPED_VALUE(account)

/* A NULL value takes the variable away. */
static void set_variable(struct account *account, const char *name, const char *value)
{
	LP_KEEP(old, &account->environment, !lp_starts_with(*old, name) || (*old)[strlen(name)] != '=');
	if (value)
		LP_PUSH(&account->environment, lp_arena_format(&account->arena, "%s=%s", name, value));
}

static struct lp_error *find_account(const char *user, struct account *account)
{
	struct passwd *found = NULL;
	char *end;
	unsigned long uid = strtoul(user, &end, 10);

	getpwnam_r(user, &account->entry, account->strings, sizeof(account->strings), &found);
	if (!found && end > user && !*end && uid <= UINT_MAX)
		getpwuid_r(uid, &account->entry, account->strings, sizeof(account->strings), &found);
	if (!found)
		return lp_error_new(LP_NOT_FOUND, "there is no user '%s'", user);
	account->group_count = NGROUPS_MAX;
	account->groups = LP_ARENA_ARRAY(&account->arena, gid_t, NGROUPS_MAX);
	getgrouplist(found->pw_name, found->pw_gid, account->groups, &account->group_count);
	set_variable(account, "HOME", found->pw_dir);
	set_variable(account, "USER", found->pw_name);
	set_variable(account, "LOGNAME", found->pw_name);
	return NULL;
}

static struct lp_error *prepare_account(const struct lp_session_scope *scope, struct account *account)
{
	for (char **setting = environ; *setting; setting++)
		LP_PUSH(&account->environment, *setting);
	if (scope->user)
		LP_TRY(find_account(scope->user, account));
	LP_EACH(setting, &scope->settings) {
		char *value = lp_arena_strdup(&account->arena, *setting), *name = strsep(&value, "=");

		set_variable(account, name, value);
	}
	LP_PUSH(&account->environment, NULL);
	return NULL;
}

static bool become(const struct account *account)
{
	return geteuid() == account->entry.pw_uid ||
	       (setgroups(account->group_count, account->groups) == 0 && setgid(account->entry.pw_gid) == 0 &&
		setuid(account->entry.pw_uid) == 0);
}

/* In the child. If the session dies before it opens the gate, the command never runs. */
static void wait_and_execute(const struct lp_session_scope *scope, const char *path, const struct account *account,
			     int gate)
{
	char signal_to_go;

	if (TEMP_FAILURE_RETRY(read(gate, &signal_to_go, 1)) != 1)
		return;
	lp_restore_memory_lock_limit();
	if (scope->output_to_stderr)
		dup2(STDERR_FILENO, STDOUT_FILENO);
	for (int fd = STDIN_FILENO; scope->streams && fd <= STDERR_FILENO; fd++)
		dup2(scope->streams[fd], fd);
	if ((!scope->user || become(account)) && (!scope->folder || chdir(scope->folder) == 0))
		execvpe(path, scope->command, account->environment.items);
	int failure = errno;

	send(gate, &failure, sizeof(failure), MSG_NOSIGNAL);
}

struct lp_error *lp_workload_fork(const struct lp_session_scope *scope, struct lp_workload *workload)
{
	LP_SCOPED(account) account = { 0 };
	LP_SCOPED_FREE char *path = NULL;
	int ends[2];

	LP_TRY(lp_command_path(scope->command[0], &path));
	LP_TRY(prepare_account(scope, &account));
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return lp_error_system(errno, "cannot start %s", path);
	LP_SCOPED_FD int ours = ends[0], theirs = ends[1];
	int pid = fork();

	if (pid < 0)
		return lp_error_system(errno, "cannot start %s", path);
	if (pid == 0) {
		close(ours);
		wait_and_execute(scope, path, &account, theirs);
		_exit(STATUS_NOT_RUN);
	}
	*workload = (struct lp_workload){ pid, pidfd_open(pid, 0), lp_take_fd(&ours), LP_TAKE(path) };
	return workload->exit_fd < 0 ? lp_error_system(errno, "cannot watch %s", workload->path) : NULL;
}

struct lp_error *lp_workload_start(struct lp_workload *workload)
{
	LP_SCOPED_FD int gate = lp_take_fd(&workload->gate_fd);
	int failure = 0;

	/* A successful exec closes the other end. So does an early death, which the caller sees as any other. */
	send(gate, "", 1, MSG_NOSIGNAL);
	if (TEMP_FAILURE_RETRY(read(gate, &failure, sizeof(failure))) != sizeof(failure))
		return NULL;
	lp_workload_wait(workload);
	return lp_error_system(failure, "cannot run %s", workload->path);
}

int lp_workload_wait(struct lp_workload *workload)
{
	int status = 0;

	(void)TEMP_FAILURE_RETRY(waitpid(workload->pid, &status, 0));
	workload->pid = 0;
	return WIFSIGNALED(status) ? STATUS_OF_SIGNALS + WTERMSIG(status) : WEXITSTATUS(status);
}

bool lp_workload_ends_within(const struct lp_workload *workload, int milliseconds)
{
	struct pollfd ended = { .fd = workload->exit_fd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&ended, 1, milliseconds)) > 0;
}

void lp_workload_end(struct lp_workload *workload, const struct lp_notices *notices)
{
	if (!workload->pid)
		return;
	kill(workload->pid, workload->gate_fd >= 0 ? SIGKILL : SIGTERM);
	if (workload->gate_fd >= 0 || lp_workload_ends_within(workload, PATIENCE_MS))
		lp_workload_wait(workload);
	else
		lp_notice(notices, LP_WARNING, "%s did not end on SIGTERM, and runs on untraced as process %d",
			  workload->path, workload->pid);
}

void lp_workload_release(struct lp_workload *workload)
{
	if (!workload->path)
		return;
	lp_close_if_open(workload->exit_fd);
	lp_close_if_open(workload->gate_fd);
	free(LP_TAKE(workload->path));
}
