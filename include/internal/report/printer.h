/* Prints hits one by one, in time order: what `script` and `trace` show. */
#pragma once

#include "internal/report/analysis.h"
#include "internal/report/spans.h"

enum lp_print_format { LP_PRINT_TEXT, LP_PRINT_JSON, LP_PRINT_CSV, LP_PRINT_PERFETTO };

extern const char *const lp_print_format_names[]; /* in that order, then NULL */

struct lp_printer_options {
	enum lp_print_format format;
	int fd;
	bool colour;
	bool is_brief;	    /* trace's text, with the source line; otherwise perf script's */
	const char *fields; /* perf script's -F; NULL for the default */
	bool nanoseconds, hide_stacks;
	bool relative_times;	/* from the first sample; the brief text always has them */
	bool wall_clock;	/* times count from 1970, and text has them as dates; it wins over relative_times */
	unsigned int limit;	/* on hits; 0 for none */
	unsigned int max_stack; /* 0 for no limit */
	const struct lp_span_rules *spans; /* for perfetto, besides those that the capture implies; may be NULL */
};

struct lp_printer;

/* It borrows the options, whose fd and colour may be set later. LP_USAGE for a field that does not exist. */
struct lp_error *lp_printer_new(const struct lp_printer_options *options, struct lp_printer **ret);
void lp_printer_free(struct lp_printer *printer);
LP_DEFINE_SCOPED(lp_printer)

/* For lp_analysis_walk() or lp_analysis_live(). */
struct lp_visitor *lp_printer_visitor(struct lp_printer *printer);

/* Whether it prints source lines, which is what lp_symbol_options.lines should be. */
bool lp_printer_needs_lines(const struct lp_printer *printer);
