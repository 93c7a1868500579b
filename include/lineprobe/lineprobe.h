/*
 * liblineprobe: trace source lines and variables of optimised programs, and read captures.
 *
 * Errors. A function that can fail returns NULL on success. Otherwise the caller owns the error, and nothing else
 * was made. The library never prints or exits; it aborts if memory runs out.
 *
 * Ownership. What comes back through `ret` is the caller's, for the matching _free(), which accepts NULL. What a
 * _get_ function returns is borrowed from the object that was asked. Strings passed in are copied.
 *
 * Threads. There is no global state. Use each object from one thread at a time; lp_tracer_stop() is the exception.
 * Callbacks run on the thread that made the call.
 */
#ifndef LINEPROBE_LINEPROBE_H
#define LINEPROBE_LINEPROBE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

const char *lp_version(void);

struct lp_error;

const char *lp_error_get_message(const struct lp_error *err);
const char *lp_error_get_hint(const struct lp_error *err); /* what to try next, or NULL */
size_t lp_error_get_column(const struct lp_error *err);	   /* the byte of the spec at fault, from 1; or 0 */
void lp_error_free(struct lp_error *err);

/* A probe spec, such as "list_resize:12 newsize self->allocated". */
struct lp_spec;

struct lp_error *lp_spec_parse(const char *text, struct lp_spec **ret);
void lp_spec_free(struct lp_spec *spec);

/* A spec resolved in one file: a site for each copy of its line. Resolving needs no privilege. */
struct lp_probe;

/* path is a program or a library, or NULL for the running kernel. */
struct lp_error *lp_probe_resolve(const struct lp_spec *spec, const char *path, struct lp_probe **ret);
void lp_probe_free(struct lp_probe *probe);

size_t lp_probe_get_site_count(const struct lp_probe *probe);

/* Past the last site these give 0 and NULL. The address is link-time, as objdump shows it. */
uint64_t lp_probe_get_address(const struct lp_probe *probe, size_t site);
const char *lp_probe_get_function(const struct lp_probe *probe, size_t site);
const char *lp_probe_get_file(const struct lp_probe *probe, size_t site, unsigned int *line); /* line may be NULL */

/* One hit or sample. It, and everything got from it, is valid only during the callback. */
struct lp_hit;

const char *lp_hit_get_event(const struct lp_hit *hit);
uint64_t lp_hit_get_time(const struct lp_hit *hit); /* in nanoseconds */
int lp_hit_get_pid(const struct lp_hit *hit);
int lp_hit_get_tid(const struct lp_hit *hit);
const char *lp_hit_get_comm(const struct lp_hit *hit);

/* Frame 0 is the probed line, and later ones run outwards, inlined frames included. What is unknown is NULL. */
size_t lp_hit_get_frame_count(struct lp_hit *hit);
const char *lp_hit_get_function(struct lp_hit *hit, size_t frame);
const char *lp_hit_get_file(struct lp_hit *hit, size_t frame, unsigned int *line); /* line may be NULL */

/* A traced value. Each getter accepts NULL, and fails for a value that is unavailable or of another type. */
struct lp_value;

const struct lp_value *lp_hit_get_fields(struct lp_hit *hit); /* a struct with a member for each field */

const struct lp_value *lp_value_get_member(const struct lp_value *value, const char *name);
bool lp_value_get_signed(const struct lp_value *value, int64_t *number);    /* any integer or enum that fits */
bool lp_value_get_unsigned(const struct lp_value *value, uint64_t *number); /* the same, and pointers */
bool lp_value_get_double(const struct lp_value *value, double *number);
const char *lp_value_get_string(const struct lp_value *value, size_t *length); /* any bytes, not terminated */

/* Any value, as `--format json` writes it. The caller gives the result to free(). */
char *lp_value_to_json(const struct lp_value *value);

/* Gets the hits in time order, and returns whether to go on. */
typedef bool lp_hit_callback(struct lp_hit *hit, void *context);

/* A live session, which needs root. Its probes are in the kernel only while it runs or is open. */
struct lp_tracer;

/* command ends with NULL. It starts when the tracer runs or opens, and its threads and children are traced too. */
struct lp_error *lp_tracer_for_command(char *const *command, unsigned int flags, struct lp_tracer **ret);
struct lp_error *lp_tracer_for_process(int pid, unsigned int flags, struct lp_tracer **ret);
void lp_tracer_free(struct lp_tracer *tracer); /* it closes an open one, with no more callbacks */

enum lp_tracer_flag {
	LP_TRACER_STACKS = 1, /* hits have their callers' frames too */
	LP_TRACER_BUDGET = 2  /* probes that take over a tenth of the target's time are lifted and put back in turns */
};

/* With a NULL path, the spec is looked for in the traced program and then in its libraries. */
struct lp_error *lp_tracer_add(struct lp_tracer *tracer, const struct lp_spec *spec, const char *path);

/* Once for each tracer. Returns when the command or process ends, the callback says so, or it is stopped. */
struct lp_error *lp_tracer_run(struct lp_tracer *tracer, lp_hit_callback *callback, void *context);

/*
 * The same in steps, between which probes can come and go:
 *
 *	lp_tracer_open(tracer, callback, context);
 *	while (lp_tracer_poll(tracer, 40))
 *		...lp_tracer_add_probe(), lp_tracer_remove_probe()...
 *	lp_tracer_close(tracer);
 *
 * An open tracer has a thread of its own, which takes the probes out when it is stopped even if nobody polls.
 */
struct lp_error *lp_tracer_open(struct lp_tracer *tracer, lp_hit_callback *callback, void *context);

/*
 * As lp_tracer_add(). *event is what lp_hit_get_event() gives for this probe's hits and no other's; it is borrowed from
 * the tracer. An open tracer has the probe in place on return, and goes on as before if this fails.
 */
struct lp_error *lp_tracer_add_probe(struct lp_tracer *tracer, const struct lp_spec *spec, const char *path,
				     const char **event);

/* From an open tracer. The probe's earlier hits may still come. The callback may add and remove probes too. */
struct lp_error *lp_tracer_remove_probe(struct lp_tracer *tracer, const char *event);

/*
 * Waits for hits, no longer than this, and passes them to the callback. One may be held back until the next poll but
 * one, for the sake of time order. False once the run is over or has failed.
 */
bool lp_tracer_poll(struct lp_tracer *tracer, unsigned int timeout_ms);

/* Removes the probes, passes on the last hits, and returns any failure since the opening. It ends a command. */
struct lp_error *lp_tracer_close(struct lp_tracer *tracer);

/* Safe from any thread and from a signal handler. It ends a command, and leaves a process running. */
void lp_tracer_stop(struct lp_tracer *tracer);

/* After the run or the closing: the hits that did not reach the callback for want of room, and the command's exit
 * status. */
uint64_t lp_tracer_get_lost(const struct lp_tracer *tracer);
int lp_tracer_get_status(const struct lp_tracer *tracer);

/* Likewise: the share of the time for which the probes were in place. It is 1 unless a budget lifted them. */
double lp_tracer_get_observed(const struct lp_tracer *tracer);

/*
 * Walks a perf.data file, lineprobe's or perf's. A damaged file gives the hits that can be read, and then an error.
 * lost may be NULL.
 */
struct lp_error *lp_capture_for_each_hit(const char *path, lp_hit_callback *callback, void *context, uint64_t *lost);

#ifdef __cplusplus
}
#endif

#endif
