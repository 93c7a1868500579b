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
		   const struct lp_table_row *row);

/* json.c */
void lp_json_row_keys(struct lp_text *out, const struct lp_layout *layout, const struct lp_table_row *row);
void lp_json_percent(struct lp_text *out, const char *key, double percent);

/* steps.c: a step of a stack, safe for a terminal; and the same with no semicolon in it. */
void lp_step_text(struct lp_text *out, const struct lp_cell *step);
void lp_step_folded(struct lp_text *out, const struct lp_cell *step);

enum lp_step_kind { LP_STEP_KEY, LP_STEP_USER, LP_STEP_KERNEL, LP_STEP_INLINE };

enum lp_step_kind lp_step_kind(const struct lp_cell *step); /* NULL, the root, counts as a key */

/* Numbers distinct keys from 1, in a map of uint64_t. is_new may be NULL. */
uint64_t lp_number_of(struct lp_map *numbers, const void *key, size_t key_size, bool *is_new);

/* What an exported stack weighs: its hits, or with -g period its period. */
static inline uint64_t lp_amount(const struct lp_layout *layout, struct lp_count count)
{
	return layout->graph.unit == LP_UNIT_PERIOD ? count.period : count.samples;
}

/* stats.c: the counts of records by type, over all captures. */
uint64_t lp_count_records(const struct lp_analysis *analysis, uint32_t type);

/* report.c: between two rows, passes the text on to the options' outlet if it has grown long. */
static inline struct lp_error *lp_view_pass_on(const struct lp_table *table, struct lp_text *out)
{
	enum { PIECE_SIZE = 1 << 20 };
	struct lp_report_outlet *outlet = table->layout.options->outlet;

	if (!outlet || out->size < PIECE_SIZE)
		return NULL;

	char last = out->data[--out->size]; /* by which JSON knows whether a comma is due */

	LP_TRY(outlet->write(outlet, out));
	lp_text_char(out, last);
	return NULL;
}
