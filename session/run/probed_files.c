/* Holds a lease on each probed file, and tells when one is written or replaced. */
#include "probed_files.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static bool is_same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

struct lp_probed_file *lp_probed_file_watch(struct lp_probed_files *files, const char *name, int fd, int deaf_pid)
{
	/* A lease goes with an open file and all its copies, so this is one of our own. */
	LP_SCOPED_FREE char *path = lp_format("/proc/self/fd/%d", fd);
	LP_SCOPED_FD int own = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat status, at_name;

	if (own < 0 || fstat(own, &status) < 0)
		return NULL;
	LP_EACH(known, files)
		if ((*known)->fd >= 0 && is_same_file(&(*known)->status, &status))
			return *known;

	struct lp_probed_file *file = LP_NEW(struct lp_probed_file);

	file->name = lp_strdup(name);
	file->status = status;
	file->has_lease = fcntl(own, F_SETOWN, deaf_pid) == 0 && fcntl(own, F_SETLEASE, F_RDLCK) == 0;
	file->is_at_name = stat(name, &at_name) == 0 && is_same_file(&at_name, &status);
	file->fd = lp_take_fd(&own);
	LP_PUSH(files, file);
	return file;
}

static bool is_written(const struct lp_probed_file *file)
{
	struct stat now;

	if (file->has_lease)
		return fcntl(file->fd, F_GETLEASE) != F_RDLCK;
	return fstat(file->fd, &now) == 0 && (now.st_size != file->status.st_size ||
					      memcmp(&now.st_mtim, &file->status.st_mtim, sizeof(now.st_mtim)) != 0);
}

enum lp_file_change lp_probed_file_check(struct lp_probed_file *file)
{
	struct stat at_name;

	if (file->fd < 0)
		return LP_FILE_UNCHANGED;
	if (is_written(file))
		return LP_FILE_WRITTEN;
	if (!file->is_at_name || stat(file->name, &at_name) < 0 || is_same_file(&at_name, &file->status))
		return LP_FILE_UNCHANGED;
	file->is_at_name = false;
	return LP_FILE_REPLACED;
}

void lp_probed_file_let_go(struct lp_probed_file *file)
{
	if (file->fd < 0)
		return;
	fcntl(file->fd, F_SETLEASE, F_UNLCK); /* a child of the caller's may have a copy of the descriptor */
	close(lp_take_fd(&file->fd));
}

void lp_probed_files_release(struct lp_probed_files *files)
{
	LP_EACH(file, files) {
		lp_probed_file_let_go(*file);
		free((*file)->name);
		free(*file);
	}
	LP_RELEASE(files);
}
