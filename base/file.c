/* Opening, reading and writing files, without being led astray by devices. */
#include "internal/base/file.h"

#include <errno.h>
#include <fcntl.h>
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

struct lp_error *lp_file_write(int fd, const void *bytes, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, (const char *)bytes + done, size - done));

		if (written < 0 && errno == EFAULT) /* what a read of the same bytes would get as SIGBUS */
			return lp_error_new(LP_CORRUPT, "an input file shrank while it was being copied");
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

struct lp_error *lp_text_flush(struct lp_text *text, int fd)
{
	size_t size = text->size;

	text->size = 0;
	return lp_file_write(fd, text->data, size);
}
