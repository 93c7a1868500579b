/*
 * The one way in which a file is written. It starts without a name, and takes its path only when it is committed, so a
 * failure before that changes nothing on the disk. While it is open, no other output can take that path.
 */
#pragma once

#include "internal/base/error.h"

enum lp_old_file { LP_OLD_FILE_REPLACE, LP_OLD_FILE_KEEP /* as PATH.old */ };

struct lp_output_file;

/*
 * It never writes through a link to a regular file: the link itself is replaced or kept. A path that names a character
 * device or a pipe (/dev/null, /dev/stdout) is opened as it is, for writing only.
 */
struct lp_error *lp_output_file_new(const char *path, unsigned int mode, enum lp_old_file old,
				    struct lp_output_file **ret) LP_MUST_USE;
void lp_output_file_free(struct lp_output_file *file);
LP_DEFINE_SCOPED(lp_output_file)

int lp_output_file_fd(const struct lp_output_file *file);
bool lp_output_file_is_stream(const struct lp_output_file *file); /* a device or a pipe */

/* Puts it in place of the old file. Writing may go on afterwards, and a second call does nothing. */
struct lp_error *lp_output_file_commit(struct lp_output_file *file) LP_MUST_USE;
