/* Opening, creating and writing files, without being led astray by links or devices. */
#include "internal/base/file.h"
#include "internal/base/string.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

static struct lp_error *not_regular(const char *path)
{
	return lp_error_new(LP_UNSUPPORTED, "cannot read %s: it is not a regular file", path);
}

struct lp_error *lp_file_open(const char *path, int *fd)
{
	struct stat status;

	/* Opening a device can itself have effects, so look first; then look again, in case of a swap in between. */
	if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
		return not_regular(path);
	LP_SCOPED_FD int opened = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);

	if (opened < 0 || fstat(opened, &status) < 0)
		return lp_error_system(errno, "cannot open %s", path);
	if (!S_ISREG(status.st_mode))
		return not_regular(path);
	*fd = lp_take_fd(&opened);
	return NULL;
}

struct lp_error *lp_file_read(const char *path, size_t max_size, struct lp_text *out)
{
	LP_SCOPED_FD int fd = -1;

	LP_TRY(lp_file_open(path, &fd));
	for (size_t start = out->size; out->size - start <= max_size;) {
		lp_text_grow(out, 1 << 14);
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, out->data + out->size, out->capacity - out->size - 1));

		if (got <= 0)
			return got ? lp_error_system(errno, "cannot read %s", path) : NULL;
		out->size += got;
	}
	return lp_error_new(LP_LIMIT, "%s is larger than the limit of %zu bytes", path, max_size);
}

static bool is_trusted(const struct stat *entry)
{
	return entry->st_uid == 0 || entry->st_uid == geteuid();
}

/* Steps from a folder into one of its own. The rule is that of fs.protected_symlinks, which is often off. */
static struct lp_error *enter_folder(const char *path, const char *name, int *folder)
{
	struct stat parent, entry;
	bool is_link = fstatat(*folder, name, &entry, AT_SYMLINK_NOFOLLOW) == 0 && S_ISLNK(entry.st_mode);

	if (is_link && !is_trusted(&entry) && fstat(*folder, &parent) == 0 && (parent.st_mode & S_IWOTH))
		return lp_error_hint(lp_error_new(LP_REFUSED,
						  "cannot write %s: '%s' is another user's link in a shared folder",
						  path, name),
				     "name the folder that it leads to, if you trust it");

	int inner = openat(*folder, name, O_PATH | O_DIRECTORY | O_CLOEXEC | (is_link ? 0 : O_NOFOLLOW));

	if (inner < 0)
		return lp_error_system(errno, "cannot create %s", path);
	close(*folder);
	*folder = inner;
	return NULL;
}

/* The folder is held open, so that no link can be swapped into the path afterwards. */
static struct lp_error *open_folder_of(const char *path, int *folder)
{
	LP_SCOPED_FREE char *names = lp_strndup(path, lp_basename(path) - path);
	char *rest;

	*folder = open(path[0] == '/' ? "/" : ".", O_PATH | O_DIRECTORY | O_CLOEXEC);
	for (char *name = strtok_r(names, "/", &rest); name; name = strtok_r(NULL, "/", &rest))
		LP_TRY(enter_folder(path, name, folder));
	return NULL;
}

/* Anyone can plant a pipe, or a link to a device, in a shared folder: trust only our own and root's. */
static bool is_trusted_stream(const char *path, const struct stat *entry)
{
	struct stat target;

	if (!is_trusted(entry) || stat(path, &target) < 0)
		return false;
	return S_ISCHR(target.st_mode) || S_ISFIFO(target.st_mode) ||
	       (S_ISLNK(entry->st_mode) && (lp_starts_with(path, "/dev/") || lp_starts_with(path, "/proc/")));
}

static struct lp_error *clear_the_way(int folder, const char *path, const struct stat *entry, enum lp_old_file old)
{
	if (!S_ISREG(entry->st_mode) && !S_ISLNK(entry->st_mode))
		return lp_error_hint(lp_error_new(LP_EXISTS, "cannot write %s: it is not a regular file", path),
				     "choose another output file with -o");
	if (old == LP_OLD_FILE_REPLACE)
		return unlinkat(folder, lp_basename(path), 0) < 0 ? lp_error_system(errno, "cannot replace %s", path)
								  : NULL;

	LP_SCOPED_FREE char *kept = lp_format("%s.old", path);

	return renameat(folder, lp_basename(path), folder, lp_basename(kept)) < 0
		       ? lp_error_system(errno, "cannot keep %s as %s", path, kept)
		       : NULL;
}

struct lp_error *lp_file_create(const char *path, unsigned int mode, enum lp_old_file old, int *fd)
{
	LP_SCOPED_FD int folder = -1;
	int flags = O_RDWR | O_CREAT | O_EXCL;
	struct stat entry;

	LP_TRY(open_folder_of(path, &folder));
	if (fstatat(folder, lp_basename(path), &entry, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) == 0) {
		if (is_trusted_stream(path, &entry))
			flags = O_WRONLY | O_NOCTTY | O_APPEND;
		else
			LP_TRY(clear_the_way(folder, path, &entry, old));
	}
	*fd = openat(folder, lp_basename(path), flags | O_CLOEXEC, mode);
	return *fd < 0 ? lp_error_system(errno, "cannot create %s", path) : NULL;
}

struct lp_error *lp_file_write(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (written < 0)
			return lp_error_system(errno, "cannot write the output");
		done += written;
	}
	return NULL;
}

bool lp_path_leads_to(const char *path, int fd)
{
	struct stat named, opened;

	return stat(path, &named) == 0 && fstat(fd, &opened) == 0 && named.st_dev == opened.st_dev &&
	       named.st_ino == opened.st_ino;
}

const char *lp_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}
