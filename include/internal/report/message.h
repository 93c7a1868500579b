/* The message that a spec gives its hits. */
#pragma once

#include "internal/report/hit.h"

/* Appends it, filled in and not escaped. False if the hit has none. */
bool lp_hit_message(struct lp_hit *hit, struct lp_text *out);

/* For a terminal: the message, and "name=value" for each field that it does not show, each after a blank. */
void lp_hit_values_text(struct lp_text *out, struct lp_hit *hit);
