/* Finding tracefs, and reading the events that it has. */
#include "state.h"

#include "internal/base/file.h"
#include "internal/base/system.h"
#include "internal/tracefs/features.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <tracefs.h>
#include <unistd.h>

enum { MAX_FILE_SIZE = 1 << 30 };

struct lp_error *lp_tracefs_explain_privilege(struct lp_error *err)
{
	if (!err || err->cause != LP_PRIVILEGE)
		return err;
	if (lp_kernel_is_locked_down())
		return lp_error_hint(err,
				     "kernel lockdown is in confidentiality mode, which forbids probes even to root; "
				     "boot with lockdown=integrity, or without Secure Boot");
	if (geteuid() == 0)
		return lp_error_hint(err, "root is refused by kernel lockdown (see dmesg) or by a container; "
					  "a container needs CAP_SYS_ADMIN and a writable /sys/kernel/tracing");
	return lp_error_hint(err, "run this with sudo; 'probe -D', -L, -V, -F and all reports need no privilege");
}

static struct lp_error *not_mounted(void)
{
	struct lp_error *err = lp_error_new(LP_PRIVILEGE, "tracefs is not mounted, and mounting it is not permitted");

	if (access("/sys/kernel/tracing", F_OK) == 0)
		return lp_tracefs_explain_privilege(err);
	lp_error_free(err);
	return lp_error_hint(lp_error_new(LP_UNSUPPORTED, "there is no /sys/kernel/tracing"),
			     "mount /sys, or boot a kernel with CONFIG_UPROBE_EVENTS and CONFIG_KPROBE_EVENTS");
}

struct lp_error *lp_tracefs_open(struct lp_tracefs **ret)
{
	const char *folder = tracefs_tracing_dir(); /* mounts it if need be */

	if (!folder && errno == EMFILE)
		return lp_error_system(errno, "cannot look for tracefs");
	if (!folder)
		return not_mounted();
	if (faccessat(AT_FDCWD, folder, X_OK, AT_EACCESS) < 0)
		return lp_tracefs_explain_privilege(lp_error_system(errno, "cannot use %s", folder));
	*ret = LP_NEW(struct lp_tracefs);
	**ret = (struct lp_tracefs){ folder, { -1, -1 } };
	return NULL;
}

void lp_tracefs_free(struct lp_tracefs *tracefs)
{
	if (!tracefs)
		return;
	for (size_t i = 0; i < LP_COUNT(tracefs->control_fds); i++)
		lp_close_if_open(tracefs->control_fds[i]);
	free(tracefs);
}

struct lp_error *lp_tracefs_read(struct lp_tracefs *tracefs, const char *path, struct lp_text *out)
{
	LP_SCOPED_FREE char *whole = lp_format("%s/%s", tracefs->folder, path);

	return lp_tracefs_explain_privilege(lp_file_read(whole, MAX_FILE_SIZE, out));
}

bool lp_tracefs_has_event(struct lp_tracefs *tracefs, struct lp_event_name event)
{
	LP_SCOPED_FREE char *path = lp_format("%s/events/%s/%s/id", tracefs->folder, event.group, event.name);

	return faccessat(AT_FDCWD, path, F_OK, AT_EACCESS) == 0;
}

struct lp_error *lp_tracefs_format(struct lp_tracefs *tracefs, struct lp_event_name event, uint64_t *id,
				   struct lp_text *format)
{
	LP_SCOPED_FREE char *path = lp_format("events/%s/%s/format", event.group, event.name);
	size_t start = format->size;

	LP_TRY(lp_tracefs_read(tracefs, path, format));
	const char *line = strstr(lp_text_string(format) + start, "\nID: ");

	if (!line)
		return lp_error_new(LP_CORRUPT, "the format of %s:%s has no id", event.group, event.name);
	*id = strtoull(line + strlen("\nID: "), NULL, 10);
	return NULL;
}

static bool group_matches(const char *pattern, const char *group)
{
	size_t length = strcspn(pattern, ":/");
	LP_SCOPED_FREE char *glob = lp_strndup(pattern, length);

	return !pattern[length] || fnmatch(glob, group, 0) == 0;
}

bool lp_event_name_matches(const char *pattern, struct lp_event_name event)
{
	const char *separator = strpbrk(pattern, ":/");

	return fnmatch(separator ? separator + 1 : pattern, event.name, 0) == 0 && group_matches(pattern, event.group);
}

static void match_in_group(struct lp_tracefs *tracefs, const char *group, const char *pattern,
			   struct lp_event_names *names)
{
	char **events = tracefs_system_events(tracefs->folder, group);

	for (char **event = events; event && *event; event++)
		if (lp_event_name_matches(pattern, (struct lp_event_name){ group, *event }))
			LP_PUSH(names,
				{ lp_arena_strdup(&names->arena, group), lp_arena_strdup(&names->arena, *event) });
	tracefs_list_free(events);
}

struct lp_error *lp_tracefs_match(struct lp_tracefs *tracefs, const char *pattern, struct lp_event_names *names)
{
	char **groups = tracefs_event_systems(tracefs->folder);

	if (!groups)
		return lp_tracefs_explain_privilege(
			lp_error_new(LP_PRIVILEGE, "cannot list the events of %s", tracefs->folder));
	for (char **group = groups; *group; group++)
		if (group_matches(pattern, *group))
			match_in_group(tracefs, *group, pattern, names);
	tracefs_list_free(groups);
	return NULL;
}

void lp_event_names_release(struct lp_event_names *names)
{
	LP_RELEASE(names);
	lp_arena_release(&names->arena);
}
