/* What this machine allows, and what to do about the rest. */
#pragma once

#include "internal/base/arena.h"
#include "internal/base/text.h"
#include "internal/base/vector.h"

enum lp_check_status {
	LP_CHECK_OK,
	LP_CHECK_NOTE,	  /* nothing is lost */
	LP_CHECK_LIMITED, /* some things will not work */
	LP_CHECK_FAILED,
};

struct lp_check {
	const char *name;
	enum lp_check_status status;
	const char *finding;
	const char *advice; /* or NULL */
};

struct lp_checks {
	LP_ITEMS(struct lp_check);
	bool can_trace;
	struct lp_arena arena;
};

/* It ends by tracing idle_command, which must be this very program, and do nothing. */
void lp_check_machine(struct lp_checks *checks, char *const *idle_command);

/* The debug information of a program or a library, or of a process's program; and of the libraries that it loads. */
struct lp_error *lp_check_program(struct lp_checks *checks, const char *word);
struct lp_error *lp_check_process(struct lp_checks *checks, int pid);

void lp_checks_release(struct lp_checks *checks);
LP_DEFINE_SCOPED_VALUE(lp_checks)
