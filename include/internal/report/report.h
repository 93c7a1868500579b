/* A report or a comparison of captures, from options to finished text. */
#pragma once

#include "internal/report/analysis.h"

enum lp_report_format {
	LP_REPORT_TEXT,
	LP_REPORT_JSON,
	LP_REPORT_FOLDED,
	LP_REPORT_SVG,
	LP_REPORT_PPROF,
	LP_REPORT_HTML,
};

extern const char *const lp_report_format_names[]; /* in that order, then NULL */

enum lp_report_mode {
	LP_MODE_HITS,
	LP_MODE_BRANCHES,	/* each recorded branch counts once */
	LP_MODE_BRANCH_HISTORY, /* a hit's branches lead its call graph */
	LP_MODE_MEMORY,		/* a hit counts by its weight */
};

/* The first member of whatever takes the start of a long report while the rest is being written. */
struct lp_report_outlet {
	struct lp_error *(*write)(struct lp_report_outlet *outlet, struct lp_text *text); /* it empties the text */
};

/* Zeroed options give the default report. Texts are in the syntax of the flag of that name, or NULL. */
struct lp_report_options {
	struct lp_analysis_options analysis; /* symbols.inlines permits inline frames; symbols.lines is worked out */
	enum lp_report_format format;
	enum lp_report_mode mode;
	const char *sort, *call_graph, *parent, *percent_limit, *time_quantum;
	const char *source_folder; /* for the HTML view */
	unsigned int max_stack;	   /* 0 for whole stacks */
	bool no_children;
	bool exclude_other; /* drops the hits that have no parent */
	bool show_samples, show_period;
	bool stats; /* the totals alone */
	bool quiet; /* rows without headings */
	bool colour;
	struct lp_report_outlet *outlet; /* NULL to get all of the text in one piece */
};

/* Finds the faults that can be seen without a capture. Of its events, which may be NULL, only names and fields matter.
 */
struct lp_error *lp_report_check(const struct lp_report_options *options, const struct lp_events *events);

/* Each appends to out. A comparison is text or JSON. */
struct lp_error *lp_report(const struct lp_strings *paths, const struct lp_report_options *options,
			   struct lp_text *out);
struct lp_error *lp_diff(const char *old_path, const char *new_path, const struct lp_report_options *options,
			 struct lp_text *out);

/* A line for each sort key, for --help. */
void lp_sort_keys_help(struct lp_text *out);
