/* Hits laid over the source, or the instructions, of their functions. */
#pragma once

#include "internal/report/analysis.h"

struct lp_annotate_options {
	const char *function;	   /* a name or a glob; NULL for every function that has hits */
	const char *source_search; /* as for lp_sources_new() */
	bool with_instructions, as_json, colour;
	const struct lp_notices *notices;
};

/* Appends to out. The analysis must have lines on. */
struct lp_error *lp_annotate(struct lp_analysis *analysis, const struct lp_annotate_options *options,
			     struct lp_text *out);
