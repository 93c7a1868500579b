/*
 * Fetching a debug file from the servers of $DEBUGINFOD_URLS. The client runs in a child process, since it cannot be
 * interrupted while a server is silent. It is loaded only there: with curl and TLS behind it, it would slow every
 * start.
 */
#include "private.h"

#include "internal/base/system.h"
#include "internal/base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define SECOND_NS 1000000000ULL

enum {
	PATIENCE_SECONDS = 15, /* without a byte, unless $DEBUGINFOD_TIMEOUT says otherwise */
	REST_SECONDS = 600,    /* before servers that were silent are asked again */
	POLL_MS = 100,
	NEWS_FD = 3, /* in the child */
};

/* From the child. */
struct news {
	long received, total;
	int failure; /* EINPROGRESS, and in the last one 0 or an errno */
	char path[PATH_MAX];
};

struct debuginfod_client;

/* A stack runs through many libraries, and each would wait for the same dead server. */
static _Atomic uint64_t resting_until;

static int send_progress(struct debuginfod_client *client, long received, long total)
{
	struct news news = { received, total, .failure = EINPROGRESS };

	send(NEWS_FD, &news, offsetof(struct news, path), MSG_NOSIGNAL | MSG_DONTWAIT);
	return 0;
}

static void fetch_in_child(const struct lp_build_id *build_id)
{
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);
	struct news news = { .failure = ELIBACC };

	if (library) {
		struct debuginfod_client *(*begin)(void) = dlsym(library, "debuginfod_begin");
		void (*watch)(struct debuginfod_client *, __typeof__(send_progress) *) =
			dlsym(library, "debuginfod_set_progressfn");
		int (*find)(struct debuginfod_client *, const uint8_t *, int, char **) =
			dlsym(library, "debuginfod_find_debuginfo");
		struct debuginfod_client *client = begin();
		char *path = NULL;

		if (!client)
			return;
		watch(client, send_progress);
		int result = find(client, build_id->bytes, build_id->size, &path);

		news.failure = result < 0 ? -result : 0;
		strncpy(news.path, path ?: "", sizeof(news.path) - 1);
	}
	send(NEWS_FD, &news, sizeof(news), MSG_NOSIGNAL);
}

static uint64_t patience_ns(void)
{
	const char *setting = getenv("DEBUGINFOD_TIMEOUT");
	long seconds = setting ? strtol(setting, NULL, 10) : PATIENCE_SECONDS;

	return seconds > 0 ? LP_MIN(seconds, (long)INT_MAX) * SECOND_NS : UINT64_MAX;
}

static void await_news(int fd, const char *name, const struct lp_notices *notices, struct news *news)
{
	uint64_t start = lp_monotonic_ns(), last_bytes = start;
	bool is_announced = false;

	while (news->failure == EINPROGRESS) {
		long before = news->received;

		if (poll(&(struct pollfd){ fd, POLLIN, 0 }, 1, POLL_MS) > 0 && recv(fd, news, sizeof(*news), 0) <= 0)
			news->failure = EIO;
		uint64_t now = lp_monotonic_ns();

		/* Until bytes come, an older client counts its own calls instead. */
		if (news->received > before + 1)
			last_bytes = now;
		if (!is_announced && now - start >= SECOND_NS / 2) {
			is_announced = true;
			lp_notice(notices, LP_NOTE, "waiting for debuginfod to send the debug file of %s", name);
		}
		if (is_announced && news->received < news->total)
			lp_progress(notices, "downloading", news->received, news->total);
		if (news->failure == EINPROGRESS && lp_is_cancelled(notices))
			news->failure = ECANCELED;
		else if (news->failure == EINPROGRESS && now - last_bytes >= patience_ns())
			news->failure = ETIME;
	}
	if (is_announced)
		lp_progress(notices, "downloading", 1, 1);
}

/* Returns 0 or an errno. */
static int download(const struct lp_build_id *build_id, const char *name, const struct lp_notices *notices,
		    struct news *news)
{
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) < 0)
		return errno;
	LP_SCOPED_FD int ours = ends[0], theirs = ends[1];
	int pid = fork();

	if (pid < 0)
		return errno;
	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		dup2(theirs, NEWS_FD);
		close_range(NEWS_FD + 1, ~0U, 0); /* a session's events would keep its probes in place */
		fetch_in_child(build_id);
		_exit(0);
	}
	close(lp_take_fd(&theirs));
	await_news(ours, name, notices, news);
	kill(pid, SIGKILL);
	(void)TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	return news->failure;
}

/* As debuginfod-client-config(7) has it. */
static char *cache_folder(void)
{
	const char *home = getenv("HOME") ?: "";
	LP_SCOPED_FREE char *older = lp_format("%s/.debuginfod_client_cache", home);

	if (getenv("DEBUGINFOD_CACHE_PATH"))
		return lp_strdup(getenv("DEBUGINFOD_CACHE_PATH"));
	if (access(older, F_OK) == 0)
		return LP_TAKE(older);
	return getenv("XDG_CACHE_HOME") ? lp_format("%s/debuginfod_client", getenv("XDG_CACHE_HOME"))
					: lp_format("%s/.cache/debuginfod_client", home);
}

static char *find_without_client(const struct lp_build_id *build_id, const char *name, const struct lp_notices *notices)
{
	LP_SCOPED_FREE char *folder = cache_folder();
	LP_SCOPED(lp_text) hex = { 0 };
	struct stat status;

	lp_text_hex_bytes(&hex, build_id->bytes, build_id->size);
	LP_SCOPED_FREE char *path = lp_format("%s/%s/debuginfo", folder, lp_text_string(&hex));

	if (stat(path, &status) == 0)
		return status.st_size ? LP_TAKE(path) : NULL;
	lp_notice(notices, LP_WARNING,
		  "cannot ask debuginfod about %s: libdebuginfod1 is not installed, or this lineprobe is static\n"
		  "'debuginfod-find debuginfo %s' puts the file where lineprobe finds it",
		  name, lp_text_string(&hex));
	return NULL;
}

static void explain_failure(const char *name, const struct lp_notices *notices, int number)
{
	if (number == ETIME) {
		resting_until = lp_monotonic_ns() + REST_SECONDS * SECOND_NS;
		lp_notice(notices, LP_WARNING,
			  "debuginfod did not send the debug file of %s in time; going on without the servers\n"
			  "DEBUGINFOD_TIMEOUT=SECONDS waits longer, and an empty DEBUGINFOD_URLS not at all",
			  name);
	} else if (number != ENOENT && number != ECANCELED) {
		LP_SCOPED(lp_error) *err = lp_error_system(number, "debuginfod gave no debug file for %s", name);

		lp_notice(notices, LP_WARNING, "%s", err->message);
	}
}

char *lp_debuginfod_fetch(const struct lp_build_id *build_id, const char *name, const struct lp_notices *notices)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	struct news news = { .failure = EINPROGRESS };

	if (!servers || !servers[0] || lp_monotonic_ns() < resting_until || lp_is_cancelled(notices))
		return NULL;
	lp_notice(notices, LP_DETAIL, "asking debuginfod for the debug file of %s", name);
	int failure = download(build_id, name, notices, &news);

	if (!failure)
		return lp_strdup(news.path);
	if (failure == ELIBACC)
		return find_without_client(build_id, name, notices);
	explain_failure(name, notices, failure);
	return NULL;
}
