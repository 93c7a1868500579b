/* The text of the source files that DWARF names. */
#pragma once

#include "internal/base/vector.h"

#include <sys/types.h>

struct lp_source {
	const char *path;	 /* where it was found */
	int64_t modified;	 /* in seconds since the epoch */
	struct lp_strings lines; /* without line ends or a BOM; untrusted, so escape them */
};

struct lp_sources; /* reads each file once */

/*
 * search is -s, or NULL: folders and OLD=NEW prefix maps, separated by colons. Under a folder, the recorded path is
 * tried whole and then without each of its leading components. The recorded path itself is tried last.
 */
struct lp_sources *lp_sources_new(const char *search);
void lp_sources_free(struct lp_sources *sources);
LP_DEFINE_SCOPED(lp_sources)

/* NULL if the file is nowhere to be found. It lives as long as sources. */
const struct lp_source *lp_sources_find(struct lp_sources *sources, const char *recorded_path);

/* In bytes, without reading it; -1 if it is nowhere to be found. */
ssize_t lp_sources_size(struct lp_sources *sources, const char *recorded_path);

/* Lines count from 1. NULL past the end, and for a NULL source. */
const char *lp_source_line(const struct lp_source *source, unsigned int line);

/* Whether `wanted` is the path or some of its trailing components: b/c.c matches /a/b/c.c and not /a/bb/c.c. */
bool lp_path_matches(const char *path, const char *wanted);
