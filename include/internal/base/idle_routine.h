/* Machine code that does nothing, on which the cost of probes is measured. */
#pragma once

#include "internal/base/bytes.h"

struct lp_idle_routine {
	struct lp_bytes code; /* the kernel steps its first instruction */
	unsigned int emulated_offset, later_offset;
};
