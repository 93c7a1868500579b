/* Files that are written aside and then put in place, without being led astray by links or devices. */
#include "internal/base/output_file.h"

#include "internal/base/file.h"
#include "internal/base/string.h"
#include "internal/base/system.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

struct lp_output_file {
	char *path, *kept_path; /* the latter is NULL unless the old file is kept */
	char *temporary_name;	/* in the same folder; NULL while it has no name, and once it has the right one */
	int fd, folder;
	int old_fd; /* locked until we replace it */
	bool is_stream, is_committed;
};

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

	if (!is_trusted(entry))
		return false;
	/* Even one that leads nowhere, as /dev/stdout does once that is closed, must not be replaced. */
	if (S_ISLNK(entry->st_mode) && (lp_starts_with(path, "/dev/") || lp_starts_with(path, "/proc/")))
		return true;
	return stat(path, &target) == 0 && (S_ISCHR(target.st_mode) || S_ISFIFO(target.st_mode));
}

/* Checks that what has this path may be replaced. A file stays locked for as long as *fd is open. */
static struct lp_error *claim(int folder, const char *path, int *fd)
{
	struct stat entry, parent;

	if (fstatat(folder, lp_basename(path), &entry, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH) < 0)
		return errno == ENOENT ? NULL : lp_error_system(errno, "cannot create %s", path);
	if (!S_ISREG(entry.st_mode) && !S_ISLNK(entry.st_mode))
		return lp_error_hint(lp_error_new(LP_EXISTS, "cannot write %s: it is not a regular file", path),
				     "choose another output file with -o");
	if (fstat(folder, &parent) == 0 && (parent.st_mode & S_ISVTX) && geteuid() != 0 && geteuid() != entry.st_uid &&
	    geteuid() != parent.st_uid)
		return lp_error_system(EPERM, "cannot replace %s", path);
	if (S_ISREG(entry.st_mode))
		lp_error_free(lp_file_open(path, fd));
	if (*fd >= 0 && flock(*fd, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK)
		return lp_error_hint(lp_error_new(LP_EXISTS, "cannot write %s: another process is writing it", path),
				     "wait until that ends, or choose another output file with -o");
	return NULL;
}

static bool has_old_file(const struct lp_output_file *file)
{
	struct stat entry;

	return fstatat(file->folder, lp_basename(file->path), &entry, AT_SYMLINK_NOFOLLOW) == 0;
}

static struct lp_error *claim_paths(struct lp_output_file *file)
{
	LP_SCOPED_FD int kept_fd = -1;

	if (file->kept_path && has_old_file(file))
		LP_TRY(claim(file->folder, file->kept_path, &kept_fd));
	if (lp_path_leads_to(file->path, file->old_fd))
		return NULL;
	lp_close_if_open(lp_take_fd(&file->old_fd));
	return claim(file->folder, file->path, &file->old_fd);
}

static char *temporary_name(void)
{
	return lp_format(".lineprobe-%d-%" PRIx64, getpid(), lp_monotonic_ns());
}

static struct lp_error *create_aside(struct lp_output_file *file, unsigned int mode)
{
	file->fd = openat(file->folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
	if (file->fd < 0 && errno == EOPNOTSUPP) { /* as on NFS */
		LP_SCOPED_FREE char *name = temporary_name();

		file->fd = openat(file->folder, name, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
		file->temporary_name = file->fd < 0 ? NULL : LP_TAKE(name);
	}
	if (file->fd < 0)
		return lp_error_system(errno, "cannot create %s", file->path);
	flock(file->fd, LOCK_EX | LOCK_NB);
	return NULL;
}

static struct lp_error *open_stream(struct lp_output_file *file)
{
	file->fd = openat(file->folder, lp_basename(file->path), O_WRONLY | O_NOCTTY | O_APPEND | O_CLOEXEC);
	return file->fd < 0 ? lp_error_system(errno, "cannot open %s", file->path) : NULL;
}

struct lp_error *lp_output_file_new(const char *path, unsigned int mode, enum lp_old_file old,
				    struct lp_output_file **ret)
{
	LP_SCOPED(lp_output_file) *file = LP_NEW(struct lp_output_file);
	struct stat entry;

	file->path = lp_strdup(path);
	file->kept_path = old == LP_OLD_FILE_KEEP ? lp_format("%s.old", path) : NULL;
	file->fd = file->folder = file->old_fd = -1;
	LP_TRY(open_folder_of(path, &file->folder));
	file->is_stream = fstatat(file->folder, lp_basename(path), &entry, AT_SYMLINK_NOFOLLOW) == 0 &&
			  is_trusted_stream(path, &entry);
	LP_TRY(file->is_stream ? open_stream(file) : claim_paths(file) ?: create_aside(file, mode));
	*ret = LP_TAKE(file);
	return NULL;
}

void lp_output_file_free(struct lp_output_file *file)
{
	if (!file)
		return;
	if (file->temporary_name)
		unlinkat(file->folder, file->temporary_name, 0);
	lp_close_if_open(file->fd);
	lp_close_if_open(file->old_fd);
	lp_close_if_open(file->folder);
	free(file->temporary_name);
	free(file->kept_path);
	free(file->path);
	free(file);
}

int lp_output_file_fd(const struct lp_output_file *file)
{
	return file->fd;
}

bool lp_output_file_is_stream(const struct lp_output_file *file)
{
	return file->is_stream;
}

/* Only a rename can replace a file in one step, and that needs a name to start from. */
static struct lp_error *give_temporary_name(struct lp_output_file *file)
{
	LP_SCOPED_FREE char *name = temporary_name(), *unnamed = lp_format("/proc/self/fd/%d", file->fd);

	if (linkat(AT_FDCWD, unnamed, file->folder, name, AT_SYMLINK_FOLLOW) < 0)
		return lp_error_system(errno, "cannot create %s", file->path);
	file->temporary_name = LP_TAKE(name);
	return NULL;
}

struct lp_error *lp_output_file_commit(struct lp_output_file *file)
{
	const char *name = lp_basename(file->path);

	if (file->is_stream || file->is_committed)
		return NULL;

	/* A network file system tells of a full disk only when a descriptor is closed. */
	int copy = fcntl(file->fd, F_DUPFD_CLOEXEC, 0);

	if (copy >= 0 && close(copy) < 0)
		return lp_error_system(errno, "cannot write %s", file->path);
	if (!file->temporary_name)
		LP_TRY(give_temporary_name(file));
	LP_TRY(claim_paths(file));
	if (file->kept_path && renameat(file->folder, name, file->folder, lp_basename(file->kept_path)) < 0 &&
	    errno != ENOENT)
		return lp_error_system(errno, "cannot keep %s as %s", file->path, file->kept_path);
	if (renameat(file->folder, file->temporary_name, file->folder, name) < 0)
		return lp_error_system(errno, "cannot create %s", file->path);
	free(LP_TAKE(file->temporary_name));
	lp_close_if_open(lp_take_fd(&file->old_fd));
	file->is_committed = true;
	return NULL;
}
