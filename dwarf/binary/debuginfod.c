/* Fetching a debug file from the servers of $DEBUGINFOD_URLS. */
#include "private.h"

#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

struct debuginfod_client;

/* The client is loaded only when it is needed: with curl and TLS behind it, it would slow every start. */
char *lp_debuginfod_fetch(const struct lp_build_id *build_id, const char *name, const struct lp_notices *notices)
{
	const char *servers = getenv("DEBUGINFOD_URLS");

	if (!servers || !servers[0])
		return NULL;
	void *library = dlopen("libdebuginfod.so.1", RTLD_LAZY);

	if (!library) {
		lp_notice(notices, LP_WARNING, "DEBUGINFOD_URLS is set, but libdebuginfod1 is not installed");
		return NULL;
	}
	struct debuginfod_client *(*begin)(void) = dlsym(library, "debuginfod_begin");
	int (*find)(struct debuginfod_client *, const uint8_t *, int, char **) =
		dlsym(library, "debuginfod_find_debuginfo");
	void (*end)(struct debuginfod_client *) = dlsym(library, "debuginfod_end");
	struct debuginfod_client *client = begin();
	char *path = NULL;

	if (!client)
		return NULL;
	lp_notice(notices, LP_DETAIL, "asking debuginfod for the debug file of %s", name);
	int result = find(client, build_id->bytes, build_id->size, &path);

	end(client);
	if (result >= 0) {
		close(result);
	} else if (result != -ENOENT) {
		LP_SCOPED(lp_error) *err = lp_error_system(-result, "debuginfod gave no debug file for %s", name);

		lp_notice(notices, LP_WARNING, "%s", err->message);
	}
	return path;
}
