/* A memory sample's data source, in perf's words. Each appends, and is false if the sample does not say. */
#pragma once

#include "internal/base/text.h"

bool lp_data_source_level(struct lp_text *out, uint64_t source); /* "L2 hit" */
bool lp_data_source_snoop(struct lp_text *out, uint64_t source);
bool lp_data_source_tlb(struct lp_text *out, uint64_t source);

/* All of it: "|OP LOAD|LVL L2 hit|SNP None|TLB L1 or L2 hit|LCK No|BLK N/A". */
void lp_data_source_text(struct lp_text *out, uint64_t source);
