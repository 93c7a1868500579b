/* Saving a lasting probe, and telling whether it still is what was saved. */
#include "store.h"

#include "internal/base/file.h"
#include "internal/base/output_file.h"
#include "internal/tracefs/kernel.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FOLDER "/run/lineprobe"

enum { MAX_FILE_SIZE = 1 << 28 };

static const char magic[] = "lineprobe lasting probe 1";

/* What the probe was placed in. */
struct identity {
	enum lp_target_kind kind;
	const char *name, *local_path;
	uint64_t device, inode, size, modified;
	struct lp_build_id build_id;
};

static char *path_of(struct lp_event_name event)
{
	return lp_format(FOLDER "/%s:%s", event.group, event.name);
}

static struct lp_error *explain(struct lp_error *err)
{
	if (!err || err->cause != LP_PRIVILEGE)
		return err;
	return lp_error_hint(err, "lasting probes keep their types and recipes in " FOLDER "; run this with sudo");
}

struct lp_error *lp_store_lock(int *fd)
{
	if (mkdir(FOLDER, 0755) < 0 && errno != EEXIST)
		return explain(lp_error_system(errno, "cannot make " FOLDER));
	*fd = open(FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (*fd < 0 || flock(*fd, LOCK_EX) < 0)
		return explain(lp_error_system(errno, "cannot lock " FOLDER));
	return NULL;
}

static uint64_t modified_at(const struct stat *status)
{
	return status->st_mtim.tv_sec * 1000000000ULL + status->st_mtim.tv_nsec;
}

static void write_identity(struct lp_text *out, const struct lp_target *target)
{
	struct lp_build_id id = target->binary ? *lp_binary_build_id(target->binary) : lp_kernel_build_id(target->name);
	struct stat status = { 0 };

	if (target->kind == LP_TARGET_FILE)
		fstat(lp_binary_fd(target->binary), &status);
	lp_write_uleb(out, target->kind);
	lp_write_string(out, target->name);
	lp_write_string(out, target->local_path);
	lp_write_uleb(out, status.st_dev);
	lp_write_uleb(out, status.st_ino);
	lp_write_uleb(out, status.st_size);
	lp_write_uleb(out, modified_at(&status));
	lp_text_bytes(out, &id, sizeof(id));
}

static struct identity read_identity(struct lp_cursor *cursor)
{
	struct identity identity = { .kind = lp_read_uleb(cursor) };

	identity.name = lp_read_string(cursor);
	identity.local_path = lp_read_string(cursor);
	identity.device = lp_read_uleb(cursor);
	identity.inode = lp_read_uleb(cursor);
	identity.size = lp_read_uleb(cursor);
	identity.modified = lp_read_uleb(cursor);
	lp_read_into(cursor, &identity.build_id, sizeof(identity.build_id));
	cursor->overrun |= identity.build_id.size > sizeof(identity.build_id.bytes);
	return identity;
}

/* The kernel reuses both names and ids, so an event is known by its whole listing. */
static char *fingerprint(struct lp_defined_event event)
{
	LP_SCOPED(lp_text) text = { 0 };

	for (size_t i = 0; i < event.site_count; i++)
		lp_text_printf(&text, "%d %s %s\n", event.sites[i].is_return, event.sites[i].place,
			       event.sites[i].arguments);
	return lp_text_take(&text);
}

static struct lp_event_name name_of(const struct lp_planned_event *event)
{
	return (struct lp_event_name){ event->group, event->name };
}

static void write_probe(struct lp_text *out, const struct lp_plan *plan, const struct lp_defined_sites *defined)
{
	lp_write_string(out, magic);
	write_identity(out, plan->target);
	lp_write_uleb(out, plan->events.count);
	LP_EACH(event, &plan->events) {
		LP_SCOPED_FREE char *listed = fingerprint(lp_defined_event_named(defined, name_of(event)));

		lp_write_string(out, event->group);
		lp_write_string(out, event->name);
		lp_write_string(out, listed);
	}
	lp_catalog_encode(&plan->catalog, out);
}

struct lp_error *lp_store_save(const struct lp_plan *plan, const struct lp_defined_sites *defined)
{
	LP_SCOPED_FREE char *first = path_of(name_of(&plan->events.items[0]));
	LP_SCOPED(lp_text) content = { 0 };
	LP_SCOPED(lp_output_file) *file = NULL;

	write_probe(&content, plan, defined);
	/* It can hold the kernel's addresses, so it is no more public than tracefs. */
	LP_TRY(explain(lp_output_file_new(first, 0640, LP_OLD_FILE_REPLACE, &file)));
	LP_TRY(lp_text_flush(&content, lp_output_file_fd(file)) ?: lp_output_file_commit(file));
	for (size_t i = 1; i < plan->events.count; i++) {
		LP_SCOPED_FREE char *path = path_of(name_of(&plan->events.items[i]));

		unlink(path);
		if (link(first, path) < 0)
			return lp_error_system(errno, "cannot create %s", path);
	}
	return NULL;
}

static bool has_build_id(const char *path, const struct lp_build_id *id)
{
	LP_SCOPED(lp_binary) *binary = NULL;
	LP_SCOPED(lp_error) *err = lp_binary_open(path, NULL, &binary);

	return !err && id->size && lp_build_id_equal(id, lp_binary_build_id(binary));
}

/* A container's files cannot be looked at once the process that led to them is gone. */
static bool is_out_of_reach(const struct identity *saved)
{
	LP_SCOPED_FREE char *root = lp_strndup(saved->local_path, strlen(saved->local_path) - strlen(saved->name));

	return *root && access(root, F_OK) < 0;
}

static const char *file_mismatch(const struct identity *saved)
{
	struct stat now;

	if (stat(saved->local_path, &now) < 0)
		return errno == EACCES || is_out_of_reach(saved)
			       ? NULL
			       : "was deleted or moved, and the probe stays with the old file";
	if (now.st_dev != saved->device || now.st_ino != saved->inode)
		return "was replaced, and the probe does not fire in the new file";
	if (((uint64_t)now.st_size == saved->size && modified_at(&now) == saved->modified) ||
	    has_build_id(saved->local_path, &saved->build_id))
		return NULL;
	return "was replaced in place, and the probe could break the new code";
}

static const char *mismatch_of(const struct identity *saved)
{
	if (saved->kind == LP_TARGET_FILE)
		return file_mismatch(saved);
	if (saved->kind == LP_TARGET_KERNEL)
		return NULL;
	struct lp_build_id loaded = lp_kernel_build_id(saved->name);

	return lp_build_id_matches(&loaded, &saved->build_id) ? NULL : "was replaced by another build of the module";
}

/* False unless `wanted` is among them, as it was saved. */
static bool read_events(struct lp_cursor *cursor, struct lp_event_name wanted, const struct lp_defined_sites *defined,
			struct lp_lasting_probe *probe)
{
	bool has_wanted = false;

	for (size_t left = lp_read_count(cursor); left; left--) {
		struct lp_event_name name = { .group = lp_read_string(cursor) };

		name.name = lp_read_string(cursor);
		struct lp_defined_event event = lp_defined_event_named(defined, name);
		LP_SCOPED_FREE char *listed = fingerprint(event);

		if (strcmp(listed, lp_read_string(cursor)) != 0 || !event.site_count) {
			probe->mismatch = "another tool has removed or changed one of its events";
			continue;
		}
		LP_PUSH(&probe->events, event);
		has_wanted |= strcmp(name.group, wanted.group) == 0 && strcmp(name.name, wanted.name) == 0;
	}
	return has_wanted;
}

struct lp_error *lp_store_load(struct lp_event_name event, const struct lp_defined_sites *defined,
			       struct lp_lasting_probe *probe)
{
	LP_SCOPED_FREE char *path = path_of(event);
	LP_SCOPED(lp_text) content = { 0 };

	LP_TRY(explain(lp_file_read(path, MAX_FILE_SIZE, &content)));
	struct lp_cursor cursor = { .rest = { (uint8_t *)content.data, content.size } };
	bool is_known = strcmp(lp_read_string(&cursor), magic) == 0;
	struct identity saved = read_identity(&cursor);

	if (!is_known || cursor.overrun || (saved.kind == LP_TARGET_FILE && !strstr(saved.local_path, saved.name)))
		return lp_error_hint(lp_error_new(LP_CORRUPT, "%s is damaged, or is from another version", path),
				     "delete the probe with 'lineprobe probe -d %s:%s', and add it again", event.group,
				     event.name);
	if (!read_events(&cursor, event, defined, probe))
		return lp_error_new(LP_NOT_FOUND, "lineprobe did not define %s:%s", event.group, event.name);
	LP_TRY(lp_error_prefix(lp_catalog_decode(cursor.rest, &probe->catalog), "%s", path));
	const char *mismatch = mismatch_of(&saved);

	if (mismatch)
		probe->mismatch = lp_arena_format(&probe->catalog.arena, "%s %s", saved.name, mismatch);
	return NULL;
}

bool lp_store_has(struct lp_event_name event)
{
	LP_SCOPED_FREE char *path = path_of(event);

	return access(path, F_OK) == 0;
}

void lp_store_forget(struct lp_event_name event)
{
	LP_SCOPED_FREE char *path = path_of(event);

	unlink(path);
}
