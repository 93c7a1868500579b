/* A capture's bytes, mapped from files. What has no file, a pipe or decompressed records, gets a temporary one. */
#pragma once

#include "format.h"

#include "internal/tracefs/reader.h"

/* Only a regular file. */
struct lp_error *lp_storage_map(struct lp_capture *capture, const char *path, struct lp_bytes *bytes);

/* What the user named: also a pipe, or "-" for standard input. */
struct lp_error *lp_storage_map_input(struct lp_capture *capture, const char *path, struct lp_bytes *bytes);

/*
 * The records, with compressed ones replaced by what they hold. It stops early at damage, and leaves the cursor there.
 */
struct lp_error *lp_storage_inflate(struct lp_capture *capture, struct lp_cursor *records, struct lp_bytes *inflated);
