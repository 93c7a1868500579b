/* What a report's options ask for, parsed: its columns and the shape of its call graphs. */
#pragma once

#include "keys.h"

#include <regex.h>

enum { LP_MAX_COLUMNS = 32 };

struct lp_column {
	const char *name;	       /* as -s has it */
	const struct lp_sort_key *key; /* NULL for a field */

	/* For a field, by event index: its name, then any members, then NULL. NULL for an event without it. */
	const char ***field_paths;
};

struct lp_graph_layout {
	enum lp_graph_style {
		LP_GRAPH_ABSOLUTE,
		LP_GRAPH_FRACTAL,
		LP_GRAPH_FLAT,
		LP_GRAPH_FOLDED,
		LP_GRAPH_NONE
	} style;
	enum lp_graph_order { LP_ORDER_UNSAID, LP_ORDER_CALLER, LP_ORDER_CALLEE } order;
	enum lp_graph_unit { LP_UNIT_PERCENT, LP_UNIT_PERIOD, LP_UNIT_COUNT } unit;
	const struct lp_sort_key *key;
	double threshold;     /* percent */
	uint64_t print_limit; /* of the branches of one fork, or the chains of one row; 0 for none */
};

struct lp_layout {
	const struct lp_report_options *options;
	enum lp_report_mode mode;
	struct lp_column columns[LP_MAX_COLUMNS];
	size_t column_count;
	size_t ordering_columns; /* how many of the first columns order the rows ahead of their share */
	struct lp_graph_layout graph;
	double percent_limit;
	uint64_t time_quantum; /* nanoseconds */
	regex_t *parent;
	bool shows_children;	 /* for the events that have stacks */
	bool shows_chains;	 /* the view draws stacks */
	bool shows_inline_alone; /* and the inline frames of hits with no stack */
	bool across_builds;	 /* rows will be matched with those of another build */
	struct lp_arena arena;
};

/* The layout starts zeroed and borrows the options. */
struct lp_error *lp_layout_parse(struct lp_layout *layout, const struct lp_report_options *options);

/* How to open the captures, so that no more debug information is read than the layout shows. */
struct lp_analysis_options lp_layout_analysis_options(const struct lp_layout *layout);

/* Finds the columns' fields among the events, and checks that the events recorded what the mode needs. */
struct lp_error *lp_layout_bind(struct lp_layout *layout, const struct lp_analysis *analysis);

void lp_layout_release(struct lp_layout *layout);
LP_DEFINE_SCOPED_VALUE(lp_layout)

bool lp_layout_has_subject(const struct lp_layout *layout, enum lp_subject subject);

static inline bool lp_column_is_of_frame(const struct lp_column *column)
{
	return column->key && column->key->of_frame;
}

/* False for a field that the event does not have. */
static inline bool lp_column_applies(const struct lp_column *column, const struct lp_event *event)
{
	return column->key || column->field_paths[event->index];
}

/* In fields.c. */
struct lp_error *lp_column_check(const struct lp_column *column,
				 const struct lp_events *events); /* a key, or a field */
bool lp_column_bind_field(struct lp_column *column, const struct lp_events *events, struct lp_arena *arena);

/* For the columns that describe no frame. The first sets the key of their values, and tells if that says all of them.
 */
bool lp_layout_values_key(const struct lp_layout *layout, const struct lp_counted *counted, struct lp_text *scratch,
			  struct lp_text *key);
const struct lp_value *lp_layout_keep_values(const struct lp_layout *layout, const struct lp_counted *counted,
					     struct lp_text *scratch, struct lp_arena *arena);

/* In graph_layout.c: -g's words, in any order. "branch" among them sets the mode. */
struct lp_error *lp_layout_parse_graph(struct lp_layout *layout, const char *text);
bool lp_parse_percent(const char *text, double *percent);
