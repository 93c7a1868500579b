/* Lengths of time as people write them: "250ms", "1.5s", "2m", "1h"; also ns and us. */
#pragma once

#include "internal/base/text.h"

uint64_t lp_time_unit(const char *name); /* in nanoseconds; 0 if there is no such unit */

/* A number that stands alone is in bare_unit, or an error if that is NULL. */
struct lp_error *lp_parse_duration(const char *text, const char *bare_unit, uint64_t *nanoseconds);

/* Nanoseconds since 1970 as local time: "2024-05-17 09:30:00.123456". */
void lp_text_wall_clock(struct lp_text *out, uint64_t time, bool to_the_nanosecond);
