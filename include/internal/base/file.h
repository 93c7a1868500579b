/* Files, opened with the care that root owes to paths that came from a capture, a binary or a shared folder. */
#pragma once

#include "internal/base/text.h"

/* Opens for reading. A FIFO, a device or a directory is refused without being opened. */
struct lp_error *lp_file_open(const char *path, int *fd) LP_MUST_USE;

/* Appends a whole regular file, those of /proc and /sys included. LP_LIMIT past max_size bytes. */
struct lp_error *lp_file_read(const char *path, size_t max_size, struct lp_text *out) LP_MUST_USE;

struct lp_error *lp_file_write(int fd, const void *bytes, size_t size) LP_MUST_USE;

/* Writes everything to fd and empties the buffer. */
struct lp_error *lp_text_flush(struct lp_text *text, int fd) LP_MUST_USE;

/* Whether the path still names the file that is open as fd. */
bool lp_path_leads_to(const char *path, int fd);

const char *lp_basename(const char *path);
