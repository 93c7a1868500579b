/* A capture's bytes, mapped from files. What has no file, a pipe or decompressed records, gets a temporary one. */
#pragma once

#include "format.h"

struct lp_storage {
	LP_ITEMS(struct lp_bytes);
};

/* Only a regular file. */
struct lp_error *lp_storage_map(struct lp_storage *storage, const char *path, struct lp_bytes *bytes);

/* What the user named: also a pipe, or "-" for standard input. */
struct lp_error *lp_storage_map_input(struct lp_storage *storage, const char *path, struct lp_bytes *bytes);

/*
 * The records, with compressed ones replaced by what they hold. It stops early at damage, and leaves the cursor there.
 */
struct lp_error *lp_storage_inflate(struct lp_storage *storage, struct lp_cursor *records, struct lp_bytes *inflated);

void lp_storage_shed_pages(const struct lp_storage *storage);
void lp_storage_free(struct lp_storage *storage);
