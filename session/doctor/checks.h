/* Adding findings to a list of checks. */
#pragma once

#include "internal/session/doctor.h"

/* The result is valid until the next one is added. */
struct lp_check *lp_check_add(struct lp_checks *checks, const char *name, enum lp_check_status status,
			      const char *format, ...) LP_PRINTF(4, 5);

/* Takes the error, whose message is the finding and whose hint is the advice. */
void lp_check_add_error(struct lp_checks *checks, const char *name, enum lp_check_status status,
			struct lp_error *failure);
