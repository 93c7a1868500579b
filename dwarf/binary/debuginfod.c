/* Fetching a debug file from the servers of $DEBUGINFOD_URLS. */
#include "private.h"

#include "internal/base/system.h"
#include "internal/base/text.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define SECOND_NS 1000000000ULL

enum {
	PATIENCE_SECONDS = 15, /* without a byte, unless $DEBUGINFOD_TIMEOUT sets the client's own limit */
	REST_SECONDS = 600,    /* before servers that were silent are asked again */
};

struct debuginfod_client;

struct download {
	const char *name;
	const struct lp_notices *notices;
	uint64_t start, last_news;
	long received;
	bool is_announced, has_timed_out, was_cancelled;
};

/* The client's way to pass a context is itself a function to look up, which its callback would have to find. */
static _Thread_local struct download *current;

/* A stack runs through many libraries, and each would wait for the same dead server. */
static _Atomic uint64_t resting_until;

static int on_progress(struct debuginfod_client *client, long received, long total)
{
	struct download *download = current;
	uint64_t now = lp_monotonic_ns();

	/* Until bytes come, the client counts its own calls instead. */
	if (received > download->received + 1)
		download->last_news = now;
	download->received = received;
	if (!download->is_announced && now - download->start >= SECOND_NS / 2) {
		download->is_announced = true;
		lp_notice(download->notices, LP_NOTE, "waiting for debuginfod to send the debug file of %s",
			  download->name);
	}
	if (download->is_announced && received > 0 && received < total)
		lp_progress(download->notices, "downloading", received, total);
	download->has_timed_out =
		!getenv("DEBUGINFOD_TIMEOUT") && now - download->last_news >= PATIENCE_SECONDS * SECOND_NS;
	download->was_cancelled = lp_is_cancelled(download->notices);
	return download->has_timed_out || download->was_cancelled;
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

static char *cached_path(const struct lp_build_id *build_id)
{
	LP_SCOPED_FREE char *folder = cache_folder();
	LP_SCOPED(lp_text) hex = { 0 };

	lp_text_hex_bytes(&hex, build_id->bytes, build_id->size);
	return lp_format("%s/%s/debuginfo", folder, lp_text_string(&hex));
}

/* elfutils 0.188 takes a wait that we ended for "no such file", and caches that answer as an empty file. */
static void forget_miss(const struct lp_build_id *build_id)
{
	LP_SCOPED_FREE char *path = cached_path(build_id);
	struct stat status;

	if (stat(path, &status) == 0 && !status.st_size)
		unlink(path);
}

static char *find_without_client(const struct lp_build_id *build_id, const char *name, const struct lp_notices *notices)
{
	LP_SCOPED_FREE char *path = cached_path(build_id);
	LP_SCOPED(lp_text) hex = { 0 };
	struct stat status;

	if (stat(path, &status) == 0)
		return status.st_size ? LP_TAKE(path) : NULL;
	lp_text_hex_bytes(&hex, build_id->bytes, build_id->size);
	lp_notice(notices, LP_WARNING,
		  "cannot ask debuginfod about %s: libdebuginfod1 is not installed, or this lineprobe is static\n"
		  "'debuginfod-find debuginfo %s' puts the file where lineprobe finds it",
		  name, lp_text_string(&hex));
	return NULL;
}

static void explain_failure(const struct download *download, int number)
{
	if (download->has_timed_out || number == ETIME) {
		resting_until = lp_monotonic_ns() + REST_SECONDS * SECOND_NS;
		lp_notice(download->notices, LP_WARNING,
			  "debuginfod did not send the debug file of %s in time; going on without the servers\n"
			  "DEBUGINFOD_TIMEOUT=SECONDS waits longer, and an empty DEBUGINFOD_URLS not at all",
			  download->name);
	} else if (number != ENOENT && !download->was_cancelled) {
		LP_SCOPED(lp_error) *err =
			lp_error_system(number, "debuginfod gave no debug file for %s", download->name);

		lp_notice(download->notices, LP_WARNING, "%s", err->message);
	}
}

/* The client is loaded only when it is needed: with curl and TLS behind it, it would slow every start. */
char *lp_debuginfod_fetch(const struct lp_build_id *build_id, const char *name, const struct lp_notices *notices)
{
	const char *servers = getenv("DEBUGINFOD_URLS");
	uint64_t now = lp_monotonic_ns();

	if (!servers || !servers[0] || now < resting_until || lp_is_cancelled(notices))
		return NULL;
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);

	if (!library)
		return find_without_client(build_id, name, notices);
	struct debuginfod_client *(*begin)(void) = dlsym(library, "debuginfod_begin");
	void (*watch)(struct debuginfod_client *, __typeof__(on_progress) *) =
		dlsym(library, "debuginfod_set_progressfn");
	int (*find)(struct debuginfod_client *, const uint8_t *, int, char **) =
		dlsym(library, "debuginfod_find_debuginfo");
	void (*end)(struct debuginfod_client *) = dlsym(library, "debuginfod_end");
	struct debuginfod_client *client = begin();
	struct download download = { name, notices, .start = now, .last_news = now };
	char *path = NULL;

	if (!client)
		return NULL;
	lp_notice(notices, LP_DETAIL, "asking debuginfod for the debug file of %s", name);
	watch(client, on_progress);
	current = &download;
	int result = find(client, build_id->bytes, build_id->size, &path);

	current = NULL;
	end(client);
	if (download.is_announced)
		lp_progress(notices, "downloading", 1, 1);
	if (download.has_timed_out || download.was_cancelled)
		forget_miss(build_id);
	if (result >= 0)
		close(result);
	else
		explain_failure(&download, -result);
	return path;
}
