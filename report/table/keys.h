/* The sort keys. A new one is a function and a row in keys.c; parsing, sorting and help all read that table. */
#pragma once

#include "internal/report/report.h"

/* One thing that a report counts: a hit, or one of a hit's branches. */
struct lp_counted {
	struct lp_hit *hit;
	const struct lp_branch *branch; /* NULL unless branches are counted */
	uint64_t time_quantum;
};

/* Whose frame a key describes. */
enum lp_subject { LP_OF_CODE, LP_OF_CALLER, LP_OF_PARENT, LP_OF_BRANCH_SOURCE, LP_OF_BRANCH_TARGET, LP_OF_DATA };

/*
 * A key has one of two functions, and a value may borrow from their scratch text, which starts empty. of_hit runs for
 * every hit, on any thread. of_frame runs once for each distinct frame.
 */
struct lp_sort_key {
	const char *name, *alias, *heading, *help;
	struct lp_value (*of_hit)(const struct lp_counted *counted, struct lp_text *scratch);
	struct lp_value (*of_frame)(const struct lp_frame *frame, struct lp_text *scratch);
	enum lp_subject subject;
	enum lp_key_reads { LP_READS_NO_NAMES, LP_READS_FUNCTION, LP_READS_LINE } reads;
	bool needs_branch;
	bool yields_to_field; /* a variable called `weight` is likelier to be meant than the hardware's figure */
	bool is_dso, is_line, is_time;
};

const struct lp_sort_key *lp_sort_key_find(const char *name);
void lp_sort_keys_list(struct lp_text *out); /* their names, with commas */

/* The labels of call graphs, by the names that -g has for them. */
extern const struct lp_sort_key lp_graph_by_function, lp_graph_by_address, lp_graph_by_srcline;

/* "function:N", for the Nth line after the function's definition, which a rebuild leaves alone. */
void lp_frame_relative_line(struct lp_text *out, const struct lp_frame *frame);

static inline struct lp_value lp_missing_value(void)
{
	return (struct lp_value){ .kind = LP_VALUE_UNAVAILABLE };
}
