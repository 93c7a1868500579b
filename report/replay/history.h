/* What a sample needs from those before it: entry values, real return addresses, and counters' last readings. */
#pragma once

#include "core.h"

struct lp_history;

bool lp_history_is_needed(const struct lp_input *input);

struct lp_history *lp_history_new(const struct lp_input *input, const struct lp_visitor *visitor);
void lp_history_free(struct lp_history *history);

/* Takes every record, in time order. It appends the hits that a sample stands for: none for a helper's. */
void lp_history_feed(struct lp_history *history, const struct lp_timed_record *timed, struct lp_deliveries *deliveries);
