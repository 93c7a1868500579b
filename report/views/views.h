/* The views of a table. A new one is a file that defines such a function, and a row in report.c. */
#pragma once

#include "../table/comparison.h"
#include "../table/tree.h"

struct lp_error *lp_view_text(const struct lp_table *table, struct lp_text *out);
struct lp_error *lp_view_stats(const struct lp_table *table, struct lp_text *out);
struct lp_error *lp_view_json(const struct lp_table *table, struct lp_text *out);
struct lp_error *lp_view_folded(const struct lp_table *table, struct lp_text *out);
struct lp_error *lp_view_svg(const struct lp_table *table, struct lp_text *out);
struct lp_error *lp_view_pprof(const struct lp_table *table, struct lp_text *out);
struct lp_error *lp_view_html(const struct lp_table *table, struct lp_text *out);

void lp_view_diff_text(const struct lp_comparison *comparison, struct lp_text *out);
void lp_view_diff_json(const struct lp_comparison *comparison, struct lp_text *out);

/* What several views share. */

/* graph.c: the call graph under a row of the text view. */
void lp_graph_text(struct lp_text *out, struct lp_grower *grower, const struct lp_event_table *event,
		   const struct lp_row *row);

/* json.c */
void lp_json_row_keys(struct lp_text *out, const struct lp_layout *layout, const struct lp_row *row);
void lp_json_percent(struct lp_text *out, const char *key, double percent);

/* folded.c: a step of an exported stack, safe for a terminal; and the same with no semicolon in it. */
void lp_step_text(struct lp_text *out, const struct lp_cell *step);
void lp_step_folded(struct lp_text *out, const struct lp_cell *step);

/* stats.c: the counts of records by type, over all captures. */
uint64_t lp_count_records(const struct lp_analysis *analysis, uint32_t type);
