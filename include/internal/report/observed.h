/* The share of a session's time for which its probes were in place: 1, unless a budget had them lifted. */
#pragma once

#include "internal/report/analysis.h"

/* In a live stream, so far. Of several captures, the least. */
double lp_analysis_observed(const struct lp_analysis *analysis);

/* Puts a share in words, between these two; or adds nothing if it is 1. */
void lp_text_observed(struct lp_text *out, const char *before, double share, const char *after);

/* A capture has this section if a probed file changed while it was recorded. It says which, and when. */
#define LP_CHANGED_FILE_SECTION "changed_file"
