/*
 * Defining, listing and removing probe events. libtracefs's dynevent calls reopen the control file for each line and
 * cannot list the sites of one event apart, so the lines are written and read here.
 */
#include "state.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MAX_LINE_LENGTH = 4094, MAX_PASSES = 8 };

static struct lp_error *no_such_probes(enum lp_probe_kind kind)
{
	if (kind == LP_UPROBE)
		return lp_error_hint(lp_error_new(LP_UNSUPPORTED, "this kernel has no uprobes"),
				     "boot a kernel that was built with CONFIG_UPROBE_EVENTS=y");
	return lp_error_hint(
		lp_error_new(LP_UNSUPPORTED, "this kernel has no kprobes"),
		"boot a kernel that was built with CONFIG_KPROBE_EVENTS=y, or probe a program with -x FILE");
}

static struct lp_error *open_control(struct lp_tracefs *tracefs, enum lp_probe_kind kind)
{
	if (tracefs->control_fds[kind] >= 0)
		return NULL;
	LP_SCOPED_FREE char *path = lp_format("%s/%s", tracefs->folder, control_file(kind));

	/* Never O_TRUNC, which would delete everybody's probes. */
	tracefs->control_fds[kind] = open(path, O_WRONLY | O_APPEND | O_CLOEXEC);
	if (tracefs->control_fds[kind] >= 0)
		return NULL;
	if (errno == ENOENT)
		return no_such_probes(kind);
	return lp_tracefs_explain_privilege(lp_error_system(errno, "cannot write %s", path));
}

/* Returns 0 or an errno. */
static int write_line(struct lp_tracefs *tracefs, enum lp_probe_kind kind, const char *line)
{
	return TEMP_FAILURE_RETRY(write(tracefs->control_fds[kind], line, strlen(line))) < 0 ? errno : 0;
}

/*
 * The log is shared, and not every refusal adds to it, so only an entry that quotes the definition counts:
 *	[  12.345678] trace_uprobe: error: Invalid register name
 *	  Command: p:a/b /bin/c:0x10 %foo
 *	                             ^
 */
static struct lp_error *logged_refusal(struct lp_tracefs *tracefs, const char *definition)
{
	static const char lead[] = "\n  Command: ";
	LP_SCOPED(lp_text) log = { 0 };
	LP_SCOPED_FREE char *quote = lp_format("%s%s", lead, definition);
	char *newest = NULL;

	lp_error_free(lp_tracefs_read(tracefs, "error_log", &log));
	lp_text_string(&log);
	for (char *at = log.data; (at = strstr(at, quote)); at++)
		if (at[strlen(quote) + strspn(at + strlen(quote), " ")] == '\n')
			newest = at;
	if (!newest)
		return NULL;
	size_t indent = strspn(strchr(newest + 1, '\n') + 1, " "), margin = strlen(lead) - 1;

	*newest = '\0';
	const char *reason = strstr(strrchr(log.data, '\n') ?: log.data, "error: ");

	if (!reason)
		return NULL;
	return lp_error_at(LP_REFUSED, indent >= margin ? indent - margin + 1 : 0, "the kernel refused the probe: %s",
			   reason + strlen("error: "));
}

static struct lp_error *refusal(struct lp_tracefs *tracefs, const char *definition, int number)
{
	struct lp_error *err = logged_refusal(tracefs, definition);

	if (!err)
		err = lp_error_system(number, "the kernel refused the probe");
	if (err->cause != LP_PRIVILEGE)
		err->cause = LP_REFUSED;
	err->system_errno = number;
	return lp_tracefs_explain_privilege(lp_error_subject(err, definition));
}

struct lp_error *lp_tracefs_define(struct lp_tracefs *tracefs, enum lp_probe_kind kind, const char *definition)
{
	if (strlen(definition) > MAX_LINE_LENGTH)
		return lp_error_hint(lp_error_new(LP_LIMIT,
						  "the probe's definition has %zu bytes, and the kernel takes %d",
						  strlen(definition), MAX_LINE_LENGTH),
				     "ask for fewer values, or spread them over two specs");
	if (strchr(definition, '\n'))
		return lp_error_subject(lp_error_new(LP_REFUSED, "a definition must be one line"), definition);
	LP_TRY(open_control(tracefs, kind));
	LP_SCOPED_FREE char *line = lp_format("%s\n", definition);
	int failure = write_line(tracefs, kind, line);

	return failure ? refusal(tracefs, definition, failure) : NULL;
}

struct lp_error *lp_tracefs_remove(struct lp_tracefs *tracefs, enum lp_probe_kind kind, const char *group,
				   const char *name)
{
	LP_TRY(open_control(tracefs, kind));
	LP_SCOPED_FREE char *line = lp_format("-:%s/%s\n", group, name);
	int failure = write_line(tracefs, kind, line);

	if (!failure)
		return NULL;
	struct lp_error *err = lp_error_system(failure, "cannot remove %s:%s", group, name);

	return failure == EBUSY ? lp_error_hint(err, "it is being recorded or is enabled; stop that first") : err;
}

/* "p:GROUP/NAME PLACE ARGUMENTS", where a return probe has r and perhaps a count in place of the p. */
static void parse_site(char *line, enum lp_probe_kind kind, struct lp_defined_sites *sites)
{
	struct lp_defined_site site = { .kind = kind, .is_return = line[0] == 'r' };

	strsep(&line, ":");
	site.event.group = strsep(&line, "/");
	site.event.name = strsep(&line, " ");
	site.place = strsep(&line, " ");
	site.arguments = line ?: "";
	if (site.place)
		LP_PUSH(sites, site);
}

static int by_name(const void *name, const void *site)
{
	const struct lp_event_name *a = name, *b = &((const struct lp_defined_site *)site)->event;

	return strcmp(a->group, b->group) ?: strcmp(a->name, b->name);
}

/* Sites that were added to an event later stand apart in the kernel's list. Lines lie in one buffer, in order. */
static int by_event(const void *left, const void *right)
{
	const struct lp_defined_site *a = left, *b = right;

	return by_name(&a->event, b) ?: LP_COMPARE((uintptr_t)a->place, (uintptr_t)b->place);
}

/* The kernel lists by position, a page at a time, so a removal by somebody else in between hides a line. */
static struct lp_error *read_steadily(struct lp_tracefs *tracefs, const char *path, struct lp_text *text)
{
	for (int pass = 0; pass < MAX_PASSES; pass++) {
		LP_SCOPED_FREE char *before = lp_text_take(text);

		LP_TRY(lp_tracefs_read(tracefs, path, text));
		if (strcmp(before, lp_text_string(text)) == 0)
			break;
	}
	return NULL;
}

static struct lp_error *list_kind(struct lp_tracefs *tracefs, enum lp_probe_kind kind, struct lp_defined_sites *sites)
{
	LP_SCOPED(lp_text) text = { 0 };
	LP_SCOPED(lp_error) *err = read_steadily(tracefs, control_file(kind), &text);

	if (err)
		return err->cause == LP_NOT_FOUND ? NULL : LP_TAKE(err);
	for (char *rest = lp_arena_strdup(&sites->arena, lp_text_string(&text)); rest;)
		parse_site(strsep(&rest, "\n"), kind, sites);
	return NULL;
}

struct lp_error *lp_tracefs_list(struct lp_tracefs *tracefs, struct lp_defined_sites *sites)
{
	LP_TRY(list_kind(tracefs, LP_KPROBE, sites));
	LP_TRY(list_kind(tracefs, LP_UPROBE, sites));
	LP_SORT(sites, by_event);
	return NULL;
}

struct lp_defined_event lp_defined_event_named(const struct lp_defined_sites *sites, struct lp_event_name name)
{
	const struct lp_defined_site *first =
		sites->count ? bsearch(&name, sites->items, sites->count, sizeof(*first), by_name) : NULL;
	const struct lp_defined_site *end = first;

	if (!first)
		return (struct lp_defined_event){ 0 };
	while (first > sites->items && by_name(&name, first - 1) == 0)
		first--;
	while (end < sites->items + sites->count && by_name(&name, end) == 0)
		end++;
	return (struct lp_defined_event){ first, end - first };
}

void lp_defined_sites_release(struct lp_defined_sites *sites)
{
	LP_RELEASE(sites);
	lp_arena_release(&sites->arena);
}

static struct lp_error *remove_listed(struct lp_tracefs *tracefs, const char *group)
{
	LP_SCOPED(lp_defined_sites) sites = { 0 };
	struct lp_error *first_failure = NULL;
	const char *previous = "";

	LP_TRY(lp_tracefs_list(tracefs, &sites));
	LP_EACH(site, &sites) {
		if (strcmp(site->event.group, group) != 0 || strcmp(site->event.name, previous) == 0)
			continue;
		LP_SCOPED(lp_error) *err = lp_tracefs_remove(tracefs, site->kind, group, site->event.name);

		if (err && err->cause != LP_NOT_FOUND && !first_failure)
			first_failure = LP_TAKE(err);
		previous = site->event.name;
	}
	return first_failure;
}

struct lp_error *lp_tracefs_remove_group(struct lp_tracefs *tracefs, const char *group)
{
	LP_SCOPED_FREE char *folder = lp_format("%s/events/%s", tracefs->folder, group);

	/* While others remove probes no list is sure to be whole, but the folder goes with the last event. */
	for (int pass = 0; pass < MAX_PASSES && faccessat(AT_FDCWD, folder, F_OK, AT_EACCESS) == 0; pass++)
		LP_TRY(remove_listed(tracefs, group));
	return NULL;
}
