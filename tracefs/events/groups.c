/* Naming a session's group, removing it, and removing those of dead sessions. */
#include "internal/tracefs/events.h"

#include "internal/base/map.h"
#include "internal/base/string.h"

#include <errno.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

/* A name is "lp", the process id, "_", four hex digits for the pid namespace and four random ones. */
enum { TAG_DIGITS = 8, RETRY_MICROSECONDS = 10000, MAX_RETRIES = 500 };

static uint16_t namespace_tag(void)
{
	struct stat namespace = { 0 };

	stat("/proc/self/ns/pid", &namespace);
	return lp_hash(&namespace.st_ino, sizeof(namespace.st_ino));
}

const char *lp_group_name(struct lp_arena *arena)
{
	uint16_t random = 0;

	(void)!getrandom(&random, sizeof(random), GRND_INSECURE);
	return lp_arena_format(arena, "lp%d_%04x%04x", getpid(), namespace_tag(), random);
}

struct lp_error *lp_group_remove(struct lp_tracefs *tracefs, const char *group)
{
	for (int retries = 0;; retries++) {
		struct lp_error *err = lp_tracefs_remove_group(tracefs, group);

		if (!err || err->system_errno != EBUSY || retries == MAX_RETRIES)
			return err;
		lp_error_free(err);
		usleep(RETRY_MICROSECONDS);
	}
}

static bool is_orphan(const char *group)
{
	char *tag;

	if (!lp_starts_with(group, "lp"))
		return false;
	long pid = strtol(group + 2, &tag, 10);

	if (pid <= 0 || *tag++ != '_' || strlen(tag) != TAG_DIGITS || strspn(tag, "0123456789abcdef") != TAG_DIGITS)
		return false;
	return strtoul(tag, NULL, 16) >> 16 == namespace_tag() && kill((pid_t)pid, 0) < 0 && errno == ESRCH;
}

void lp_groups_remove_orphans(struct lp_tracefs *tracefs)
{
	LP_SCOPED(lp_defined_sites) sites = { 0 };

	lp_error_free(lp_tracefs_list(tracefs, &sites));
	LP_EACH(site, &sites)
		if ((site == sites.items || strcmp(site->event.group, site[-1].event.group) != 0) &&
		    is_orphan(site->event.group))
			lp_error_free(lp_tracefs_remove_group(tracefs, site->event.group));
}
