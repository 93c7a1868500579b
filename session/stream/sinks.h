/* The small links of a stream's chain, each in the file of its name. The next sink stays the caller's. */
#pragma once

#include "stream.h"

/* Adds build ids, for a kernel that leaves them out of its records of mappings and names the file's inode instead. */
struct lp_sink *lp_build_id_sink_new(struct lp_sink *next);
struct lp_build_id lp_build_id_of_file(const char *path); /* of size 0 if it has none */

/*
 * Feeds two sinks, of which the second may be NULL. It goes on taking records after one has failed, and drops them. The
 * run can then end in the usual way, with every hit counted. The first failure to write goes to *failure, and not to
 * the caller.
 */
struct lp_sink *lp_tee_sink_new(struct lp_sink *next, struct lp_sink *second, struct lp_error **failure);

/* Behind an ordering sink. It passes on the first hits, counts the rest as rejected, and stops the session. */
struct lp_sink *lp_limit_sink_new(struct lp_stream *stream, struct lp_sink *next);

/* Lets go of a lock for as long as the next one works. Call it with the lock held. */
struct lp_sink *lp_unlocking_sink_new(struct lp_sink *next, pthread_mutex_t *lock);
