/* Build ids for a kernel that leaves them out of its records of mappings, and names the file's inode instead. */
#pragma once

#include "internal/tracefs/capture.h"

/* Passes a stream on to next, which stays the caller's, with the ids of the files that it can still find. */
struct lp_sink *lp_build_id_sink_new(struct lp_sink *next);
