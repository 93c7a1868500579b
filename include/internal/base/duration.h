/* Lengths of time as people write them: "250ms", "1.5s", "2m", "1h"; also ns and us. */
#pragma once

#include "internal/base/error.h"

uint64_t lp_time_unit(const char *name); /* in nanoseconds; 0 if there is no such unit */

/* A number that stands alone is in bare_unit, or an error if that is NULL. */
struct lp_error *lp_parse_duration(const char *text, const char *bare_unit, uint64_t *nanoseconds);
