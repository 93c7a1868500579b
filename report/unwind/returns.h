/* What the unwinder asks of the pending returns; unwinder.h has how they are gathered. */
#pragma once

#include "unwinder.h"

/* Also for NULL: a capture may have missed the trampoline's mapping. */
bool lp_is_return_trampoline(const struct lp_mapping *mapping);

/* Of the frame with that CFA; 0 if it is unknown. */
uint64_t lp_real_return_address(struct lp_bytes pending_returns, uint64_t cfa);
