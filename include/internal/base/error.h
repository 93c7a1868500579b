/* Errors are values: NULL is success, and whoever receives one returns it or frees it. */
#pragma once

#include "internal/base/memory.h"

enum lp_cause {
	LP_USAGE,	/* a wrong command line */
	LP_SYNTAX,	/* a spec, condition or session file that does not parse or means nothing */
	LP_NOT_FOUND,	/* no such file, function, variable, member or event */
	LP_NO_CODE,	/* a line or an offset where no probe can go */
	LP_NO_DEBUG,	/* debug information is needed and missing */
	LP_UNAVAILABLE, /* a value that exists in the source but cannot be had here */
	LP_UNSUPPORTED, /* beyond this kernel, this libdw or lineprobe */
	LP_MISMATCH,	/* a file is not the one that ran */
	LP_CORRUPT,	/* damaged input */
	LP_LIMIT,	/* input past a stated limit */
	LP_EXISTS,
	LP_PRIVILEGE,
	LP_REFUSED, /* the kernel said no, or the probe would harm the target */
	LP_SYSTEM,
};

struct lp_error {
	enum lp_cause cause;
	int system_errno; /* 0 unless a system call failed */
	char *message;
	char *hint;    /* what to try next, or NULL; may have several lines */
	char *subject; /* the spec or the line of a file that is at fault, or NULL */
	size_t column; /* the byte of the subject where the caret goes, from 1; 0 for nowhere */
};

struct lp_error *lp_error_new(enum lp_cause cause, const char *format, ...) LP_PRINTF(2, 3) LP_MUST_USE;
struct lp_error *lp_error_at(enum lp_cause cause, size_t column, const char *format, ...) LP_PRINTF(3, 4) LP_MUST_USE;

/* "MESSAGE: strerror(number)", with the cause that fits the number. */
struct lp_error *lp_error_system(int number, const char *format, ...) LP_PRINTF(2, 3) LP_MUST_USE;

/* Each amends err and returns it; NULL passes through. A second hint becomes a second line. */
struct lp_error *lp_error_hint(struct lp_error *err, const char *format, ...) LP_PRINTF(2, 3);
struct lp_error *lp_error_prefix(struct lp_error *err, const char *format, ...) LP_PRINTF(2, 3);
struct lp_error *lp_error_subject(struct lp_error *err, const char *subject);

/* For two steps that must both be taken: the first of their failures. The other is freed. */
struct lp_error *lp_error_first(struct lp_error *first, struct lp_error *second) LP_MUST_USE;

/* Whether descriptors or memory ran out. That says nothing about the file that was tried, so no search may go on. */
bool lp_error_is_shortage(const struct lp_error *err);

void lp_error_free(struct lp_error *err);
LP_DEFINE_SCOPED(lp_error)

/* Returns from the calling function when a step fails. */
#define LP_TRY(step)                                  \
	do {                                          \
		struct lp_error *lp_failure = (step); \
		if (lp_failure)                       \
			return lp_failure;            \
	} while (0)
