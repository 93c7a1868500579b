/* A report's rows, by event, with the stacks behind each. The views read this and nothing else of the hits. */
#pragma once

#include "cells.h"
#include "counted_rows.h"

/* One group's stack as labels, in the order in which call graphs show it. */
struct lp_chain {
	const struct lp_group *group;
	struct lp_count count;			  /* the group's, at hand for trees */
	const struct lp_cell **steps;		  /* the event, the columns that describe no frame, then the frames */
	const struct lp_branch_totals **branches; /* beside each step that is a branch's source; NULL with no history */
	uint32_t first_frame, length;
};

/* A chain from one of its steps onwards, in a list. */
struct lp_tail {
	const struct lp_chain *chain;
	struct lp_tail *next;
	uint32_t start;
};

struct lp_table_row {
	const struct lp_cell *const *cells; /* by column */
	struct lp_count self;
	struct lp_count total; /* with children, if the event has them */
	struct lp_tail *tails;
	const struct lp_group *last_counted;
	bool has_graph; /* some tail has more to show than the row itself */
};

struct lp_event_table {
	const struct lp_event *event;
	uint64_t hits;
	struct lp_count count; /* of the hits, or of their branches */
	uint64_t cut_stacks;
	bool has_stacks, has_children;
	LP_VECTOR(struct lp_table_row *) rows; /* in order, without those under the percent limit */
	struct lp_map row_map;
	struct lp_counted_rows counts; /* has the rows instead, if the table only counts */
};

struct lp_table {
	struct lp_layout layout;
	struct lp_analysis *analysis;
	uint64_t hits;				   /* those that the filters leave */
	LP_VECTOR(struct lp_event_table) events;   /* by event index */
	LP_VECTOR(const struct lp_chain *) chains; /* if the layout shows them */
	struct lp_groups groups;
	struct lp_cells cells;
	struct lp_arena arena;
};

/* The table starts zeroed but for its layout, which has been parsed. It must not move. */
struct lp_error *lp_table_read(struct lp_table *table, const struct lp_strings *paths);
void lp_table_release(struct lp_table *table);
LP_DEFINE_SCOPED_VALUE(lp_table)

/* Where a counted row is while it is looked at. */
struct lp_row_room {
	struct lp_table_row row;
	struct lp_cell cells[LP_MAX_COLUMNS];
	const struct lp_cell *pointers[LP_MAX_COLUMNS];
};

/* For the views of a table that only counts. It gives the row at that place in the order, or NULL past the last. */
const struct lp_table_row *lp_table_row_at(const struct lp_table *table, const struct lp_event_table *event,
					   size_t place, struct lp_row_room *room);

/* In rows.c: from the table's groups to its rows and chains, in no order yet. */
void lp_table_add_rows(struct lp_table *table);

static inline double lp_percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}
